// The operator's buttons. Each calls one of the run's services, and the answer is shown under them.

import { sendCommand } from "page/connection.js";
import { element, setText } from "page/dom.js";

// `question` is asked first of a command that cannot be taken back.
const FOR_THE_RUN = [
  {
    label: "Pause",
    service: "world/pause",
    applies: (state) => ["starting", "playing"].includes(state),
  },
  {
    label: "Play",
    service: "world/resume",
    applies: (state) => ["starting", "paused"].includes(state),
  },
  { label: "Step", service: "world/step", applies: (state) => state === "paused" },
  { label: "Stop", service: "world/stop", question: stopQuestion },
];
const FOR_DRONES = [
  { label: "Hold", service: "fleet/hold" },
  { label: "Resume", service: "fleet/resume" },
  { label: "Return", service: "fleet/return" },
  {
    label: "Land",
    service: "fleet/land",
    question: (who) => `Land ${who} straight down, on whatever is below?`,
  },
];
const CONFIRM_SWAP = { label: "Confirm swap", service: "fleet/confirm_swap" };
const MAY_SWAP = ["swapping", "checking", "grounded"];
const FAIL = {
  label: "Fail",
  service: "fleet/fail",
  question: (who) => `Make ${who} fail for the rest of the run?`,
};

function stopQuestion(_, { content: { live } }) {
  if (!live.has_autopilots || live.is_replay) return "Stop the run? It cannot go on afterwards.";
  return (
    "Stop the run? The drones then hold where they are, and this page can no longer command them. " +
    "A pilot must take them, or Ctrl-C sends them home. To bring them home from here, cancel and press Return."
  );
}

export function showCommands(section, store) {
  const groups = section.querySelector("#command-groups");
  groups.append(
    group(
      "Run",
      FOR_THE_RUN.map((each) => button(store, each, "the run", {})),
    ),
  );
  if (store.content.live.is_replay) return;
  groups.append(
    group(
      "All drones",
      FOR_DRONES.map((each) => button(store, each, "all drones", { uavs: [] })),
    ),
  );
}

/** The buttons for one drone. That for a swap shows only while it is down and may need one. */
export function droneButtons(store, drone) {
  const name = store.scene.drone_names[drone];
  const make = (command) => button(store, command, name, { uavs: [drone] });
  const swap = make(CONFIRM_SWAP);
  swap.classList.add("primary");
  const simulated = store.content.live.has_autopilots ? [] : [FAIL];
  const buttons = element("div", { class: "buttons" }, ...[...FOR_DRONES, ...simulated].map(make));
  store.watch(["status"], buttons, () => {
    const phase = store.scene.phases[store.frames.at(-1)?.drone_phase[drone]];
    swap.hidden = !((store.scene.has_batteries || store.scene.base) && MAY_SWAP.includes(phase));
  });
  return [swap, buttons];
}

export function group(title, buttons) {
  return element(
    "div",
    { class: "buttons", role: "group", "aria-label": title },
    element("span", {}, title),
    ...buttons,
  );
}

export function isOffered({ status, hasEnded }, service) {
  return Boolean(status?.offered.includes(service)) && !hasEnded;
}

/** Send a command, and say how it went. Returns whether it was accepted. */
export async function command(what, service, fields) {
  const answer = document.getElementById("answer");
  answer.className = "";
  setText(answer, `${what}: sending…`);
  const { success, message } = await sendCommand(service, fields);
  answer.className = success ? "" : "fault";
  setText(answer, success ? `${what}: accepted.` : `${what}: not done; ${message}`);
  return success;
}

function button(store, { label, service, question, applies = () => true }, who, fields) {
  const what = `${label}, ${who}`;
  const onclick = async () => {
    if (!question || (await confirmed(question(who, store)))) command(what, service, fields);
  };
  const made = element(
    "button",
    { class: question ? "danger" : "", "aria-label": what, onclick },
    label,
  );
  store.watch(["status"], made, () => {
    made.disabled = !(isOffered(store, service) && applies(store.status.state));
  });
  return made;
}

/** Not the browser's own `confirm`, which would freeze the page while drones fly. */
function confirmed(question) {
  const dialog = document.getElementById("confirm");
  setText(dialog.querySelector("#question"), question);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
