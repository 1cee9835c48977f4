// The scrubber under the map, with its events, and playing.

import { element, fill, setText } from "page/dom.js";
import { eventText, SIGNS } from "page/events.js";
import * as format from "page/format.js";

const PLAYING_S = 30; // for a whole run, unless the run itself was shorter
const MOST_MARKS = 60;

export function showTimeline(timeline, store) {
  const scrubber = timeline.querySelector("#scrubber");
  const button = timeline.querySelector("#play");
  const player = new Player(store);
  const { live } = store.content;

  scrubber.oninput = () => store.showFrame(scrubber.valueAsNumber);
  button.onclick = () => (live ? follow(store) : player.toggle());

  store.watch(["time"], timeline, () => {
    scrubber.max = Math.max(store.frames.length - 1, 0);
    scrubber.value = store.index;
    scrubber.ariaValueText = format.exactClock(store.frame.seconds);
    const end = live ? store.scene.duration_s : store.lastSecond + store.scene.slot_s;
    setText(timeline.querySelector("#clock"), `${scrubber.ariaValueText} / ${format.clock(end)}`);
    setText(button, live ? "Now" : player.isPlaying ? "Pause" : "Play");
    button.disabled = store.isFollowing;
  });
  showMarks(timeline.querySelector("#marks"), store);
}

function follow(store) {
  store.showFrame(store.frames.length - 1);
  store.isFollowing = true;
}

/** A sign for each event, over a strip of how many users were under their rate. */
function showMarks(marks, store) {
  const strip = d3.select(marks).append("svg").attr("aria-hidden", true);
  const area = strip.attr("viewBox", "0 0 1 1").attr("preserveAspectRatio", "none").append("path");
  const signs = marks.appendChild(element("div"));

  store.watch(["content"], marks, () => {
    const along = (seconds) => Math.min(seconds / (store.lastSecond || 1), 1);
    const most = d3.max(store.frames, (frame) => frame.under) || 1;
    const shape = d3
      .area()
      .x((frame) => along(frame.seconds))
      .y0(1)
      .y1((frame) => 1 - (frame.under || 0) / most);
    area.attr("d", shape(store.frames));

    const all = store.content.events;
    const events = (
      all.length > MOST_MARKS ? all.filter(({ kind }) => kind !== "duty") : all
    ).slice(-MOST_MARKS);
    fill(signs, events, () => events.map((event) => signOf(event, store)));
    events.forEach(
      (event, index) => (signs.children[index].style.left = `${100 * along(event.at_s)}%`),
    );
  });
}

/** The list of events does the same for the keyboard, so Tab passes over these. */
function signOf(event, store) {
  const title = `${format.clock(event.at_s)} ${eventText(event)}`;
  const onclick = () => store.showMoment(event.at_s);
  return element(
    "button",
    { class: event.kind, title, "aria-label": title, tabindex: -1, onclick },
    SIGNS[event.kind],
  );
}

class Player {
  isPlaying = false;
  #request = 0;

  constructor(store) {
    this.store = store;
  }

  toggle() {
    const { store } = this;
    this.isPlaying = !this.isPlaying;
    cancelAnimationFrame(this.#request);
    const isAtEnd = !store.frames.slice(store.index + 1).some((frame) => frame.total > 0);
    store.showFrame(this.isPlaying && isAtEnd ? 0 : store.index);
    if (this.isPlaying) this.#advance(performance.now(), store.index);
  }

  /** `position` is in frames, with a fraction. */
  #advance(before, position) {
    const { store } = this;
    this.#request = requestAnimationFrame((now) => {
      const last = store.frames.length - 1;
      const framesPerMs = last / Math.min(PLAYING_S, store.lastSecond || 1) / 1000;
      // Playing stops at the end, and when the reader moves to another moment.
      const next = Math.min(position + Math.max(now - before, 0) * framesPerMs, last);
      const wasMoved = store.index !== Math.floor(position);
      this.isPlaying = !wasMoved && next < last;
      const index = wasMoved ? store.index : Math.floor(next);
      if (index !== store.index || !this.isPlaying) store.showFrame(index);
      if (this.isPlaying) this.#advance(now, next);
    });
  }
}
