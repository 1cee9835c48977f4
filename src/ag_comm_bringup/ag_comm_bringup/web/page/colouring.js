// The two ways to colour users: by their drone, or by their rate.

import * as format from "page/format.js";

export const UNDER_COLOUR = "#d1341f";

// From the lowest, each as a multiple of the required rate. The shape repeats what the colour says.
const RATE_CLASSES = [
  { from: 0, colour: "#8c1209", shape: "diamond" },
  { from: 0.5, colour: "#f0642d", shape: "diamond" },
  { from: 1, colour: "#55a7de", shape: "" },
  { from: 2, colour: "#12508f", shape: "" },
];
export const MOST_DRONES_IN_A_KEY = 8;

/** `styleOf(user)` gives one of `styles`, which are {colour, shape}. `key` explains them. */
export function userColouring(store) {
  return store.view.colouring === "rate" ? byRate(store) : byDrone(store);
}

export function droneStyles(scene) {
  return scene.drone_colours.map((colour, drone) => ({ name: scene.drone_names[drone], colour }));
}

function byDrone({ scene, frame }) {
  const drones = droneStyles(scene);
  const unserved = { name: "unserved", colour: scene.unserved_colour, shape: "diamond" };
  const many = [{ name: "users have their drone's colour", colour: drones[0].colour }];
  return {
    styles: [...drones, unserved],
    styleOf: (user) => drones[frame.user_drone[user]] ?? unserved,
    key: [...(drones.length > MOST_DRONES_IN_A_KEY ? many : drones), unserved],
  };
}

function byRate({ scene, frame, content }) {
  // Without a requirement, the median user's rate stands in for it.
  const unit = scene.required_bps ?? (d3.median(content.users, (user) => user.mean_rate_bps) || 1);
  const styles = RATE_CLASSES.map((style) => {
    const from = style.from
      ? `from ${format.rate(style.from * unit)}`
      : `under ${format.rate(unit / 2)}`;
    const what = scene.required_bps ? " (required)" : " (median)";
    return { ...style, name: style.from === 1 ? from + what : from };
  });
  return {
    styles: styles.toReversed(), // so that those who lack most are painted on top
    styleOf: (user) =>
      styles.findLast((style) => frame.user_rate[user] >= Math.fround(style.from * unit)),
    key: styles,
  };
}

export function isUnder(scene, rate) {
  return rate < Math.fround(scene.required_bps ?? 0);
}
