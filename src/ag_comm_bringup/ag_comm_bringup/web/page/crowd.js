// Adding a crowd of simulated users, or moving one. Its place is typed, or clicked on the map.

import { command, group, isOffered } from "page/commands.js";
import { element, setText } from "page/dom.js";
import { counted } from "page/format.js";
import { placeOf, presentUsers } from "page/frames.js";

const RADIUS_SHARE = 0.05; // of the field's width

const ADD = {
  label: "Add",
  service: "world/add_crowd",
  fields: (store, { count }) => ({ count }),
  isReady: (store) => standingBy(store) > 0,
  hint(store) {
    if (!this.isReady(store))
      return "A crowd is made of users on standby, and there are none. Start the run with --standby-users N.";
    return `Click the map or type where the new users should stand. There are ${standingBy(store)} on standby.`;
  },
};
const MOVE = {
  label: "Move",
  service: "world/move_crowd",
  fields: (store, { radius }) => ({ users: aroundChosen(store, radius) }),
  isReady: (store) => store.chosen("user") >= 0,
  hint(store, { radius }) {
    if (!this.isReady(store)) return "First choose one user of the crowd.";
    const users = counted(aroundChosen(store, radius).length, "user");
    return `Click the map or type where the ${users} within the radius of ${store.nameOf(store.selection)} should go.`;
  },
};

export function showCrowd(form, store) {
  const { is_replay: isReplay, has_autopilots: hasAutopilots } = store.content.live;
  if (isReplay || hasAutopilots) return;
  const { count, x, y, radius } = form.elements;
  const submit = form.querySelector(".primary");
  const typed = () =>
    Object.fromEntries([count, x, y, radius].map((input) => [input.name, input.valueAsNumber]));
  radius.defaultValue = Math.ceil(store.scene.size_m * RADIUS_SHARE);
  let task = null;

  function begin(next) {
    task = next;
    count.value = Math.max(standingBy(store), 1);
    refresh();
    if (task) x.focus();
  }

  function refresh() {
    const isReady = task?.isReady(store);
    form.hidden = !task;
    count.parentElement.hidden = task !== ADD;
    submit.disabled = !isReady;
    store.takePlace = isReady ? (place) => ([x.value, y.value] = place.map(Math.round)) : null;
    if (!task) return;
    setText(submit, `${task.label} the crowd`);
    setText(form.querySelector("#crowd-hint"), task.hint(store, typed()));
  }

  form.oninput = refresh;
  form.onreset = () => begin(null);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { count: _, ...place } = typed();
    if (
      await command(submit.textContent, task.service, { ...place, ...task.fields(store, typed()) })
    )
      begin(null);
  };
  store.watch(["selection"], form, refresh);

  const buttons = [ADD, MOVE].map((each) => {
    const button = element(
      "button",
      { "aria-label": `${each.label} a crowd`, onclick: () => begin(each) },
      each.label,
    );
    store.watch(["status"], button, () => (button.disabled = !isOffered(store, each.service)));
    return button;
  });
  document.getElementById("command-groups").append(group("Crowd", buttons));
}

function standingBy({ scene, frames }) {
  return frames.length ? scene.user_names.length - presentUsers(frames.at(-1)).length : 0;
}

/** The chosen user and those within `radius` of it, as they stand now. */
function aroundChosen(store, radius) {
  const frame = store.frames.at(-1) ?? store.frame;
  const [x, y] = placeOf(frame, store.selection);
  return presentUsers(frame).filter((index) => {
    const place = placeOf(frame, { kind: "user", index });
    return Math.hypot(place[0] - x, place[1] - y) <= radius;
  });
}
