// The table of users.

import { isUnder } from "page/colouring.js";
import { note } from "page/dom.js";
import * as format from "page/format.js";
import { droneName } from "page/frames.js";
import { Table } from "page/table.js";

export function showUsers(section, store) {
  const { scene } = store;
  const { plan } = store.content;
  const row = (user) => store.content.users[user];
  const asRate = { text: format.rate, style: (rate) => (isUnder(scene, rate) ? "bad" : "") };
  const columns = [
    { title: "Name", value: (user) => scene.user_names[user] },
    !plan &&
      scene.required_bps && {
        title: "Time under rate",
        value: (user) => row(user).under_s,
        text: format.duration,
      },
    !plan && { title: "Mean rate", value: (user) => row(user).mean_rate_bps, ...asRate },
    { title: "Rate", value: (user) => store.frame.user_rate[user], ...asRate },
    {
      title: "Drone",
      value: (user) => store.frame.user_drone[user],
      text: (drone) => droneName(scene, drone),
    },
    { title: "East m", value: (user) => store.frame.user_xy[2 * user], text: format.whole },
    { title: "North m", value: (user) => store.frame.user_xy[2 * user + 1], text: format.whole },
    plan &&
      store.content.users.some((user) => user.note) && {
        title: "Note",
        value: (user) => row(user).note,
        style: () => "words",
      },
  ].filter(Boolean);

  if (!plan)
    section.append(note("The rate, the drone and the place are those of the moment on the map."));
  const table = new Table(section, {
    label: "Users",
    columns,
    sortBy: columns[1].title, // the worst served first
    isDescending: columns[1].text === format.duration,
    onPick: (index) => store.select({ kind: "user", index }),
  });
  store.watch(["content", "time", "selection"], section, () => {
    const everPresent = d3
      .range(store.content.users.length)
      .filter((user) => row(user).present_s !== 0);
    table.draw(everPresent, store.chosen("user"));
  });
}
