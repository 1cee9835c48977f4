// The badge that says how the run stands. When its news is old, the whole page looks it.

import { followRun } from "page/connection.js";
import { setText } from "page/dom.js";
import * as format from "page/format.js";

const STALE_AFTER_S = 2;
const LOOKS = { playing: "good", starting: "warn", paused: "warn", failed: "bad" };

export function showRunState(badge, store) {
  const show = () => {
    const { text, look, isStale } = stateOf(store);
    setText(badge, text);
    badge.className = `badge ${look}`;
    document.body.classList.toggle("stale", Boolean(isStale));
  };
  setInterval(show, 250); // by its own clock, since a lost link brings no news to draw on
  store.watch(["status"], badge, show);
  followRun(store);
}

function stateOf({ status, heardAt, hasEnded }) {
  if (!status) return { text: "connecting", look: "warn" };
  const { state, reason, silent_s: silentS } = status;
  const isOver = ["finished", "failed", "stopped"].includes(state);
  const stands = { text: reason ? `${state}: ${reason}` : state, look: LOOKS[state] ?? "" };
  if (hasEnded)
    return isOver ? stands : { text: "the console has closed", look: "bad", isStale: true };
  const unheardS = (performance.now() - heardAt) / 1000;
  const stale = (what, seconds) => ({
    text: `${what} for ${format.duration(Math.floor(seconds))}`,
    look: "bad",
    isStale: true,
  });
  if (unheardS > STALE_AFTER_S) return stale("no connection", unheardS);
  return silentS ? stale("no new slot", silentS) : stands;
}
