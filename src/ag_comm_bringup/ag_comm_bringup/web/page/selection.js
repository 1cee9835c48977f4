// The card of the chosen user or drone.

import { droneStyles, isUnder } from "page/colouring.js";
import { element, fill, link, setText } from "page/dom.js";
import * as format from "page/format.js";
import { droneName, isPresent, loadsOf, phaseOf, placeOf } from "page/frames.js";
import { LineChart, lineLegend } from "page/line_chart.js";

export function showSelection(card, store) {
  card.querySelector(".close").onclick = () => store.select(null);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && store.select(null));
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--sheet", `${card.offsetHeight}px`);
  }).observe(card);

  store.watch(["selection", "time", "content"], card, () => {
    const { selection } = store;
    card.hidden = !selection;
    if (!selection) return;
    setText(card.querySelector("h2"), store.nameOf(selection));
    const facts = (selection.kind === "user" ? userFacts : droneFacts)(
      store,
      selection.index,
    ).filter(Boolean);
    fill(card.querySelector("dl"), facts, () => facts.map((each) => fact(each, store)));
  });
  if (store.content.plan) return;
  showChart(
    card,
    store,
    "user",
    { title: "Rate in Mbit/s, in the colour of the serving drone" },
    rateOverTime,
  );
  showChart(
    card,
    store,
    "drone",
    { title: "Users on this drone", yText: format.whole },
    loadOverTime,
  );
}

/** A fact is a title, a text and perhaps the drone that the text names. */
function fact([title, text, drone = -1], store) {
  const value = drone >= 0 ? link(text, () => store.select({ kind: "drone", index: drone })) : text;
  return element("div", {}, element("dt", {}, title), element("dd", {}, value));
}

function userFacts({ scene, frame, content }, user) {
  const row = content.users[user] ?? {};
  const place = placeOf(frame, { kind: "user", index: user });
  const rate = frame.user_rate[user];
  const drone = frame.user_drone[user];
  // The row's degrees are those of the user's last place.
  const isAtLastPlace = Math.hypot(place[0] - row.x_m, place[1] - row.y_m) < 0.5;
  const rateText = format.rate(rate) + (isUnder(scene, rate) ? ", too low" : "");
  return [
    ["Rate", isPresent(frame, user) ? rateText : "absent"],
    ["Drone", droneName(scene, drone), drone],
    !content.plan && ["Mean rate", format.rate(row.mean_rate_bps)],
    !content.plan && scene.required_bps && ["Time under rate", format.duration(row.under_s)],
    ["Place", format.place(place) + (isAtLastPlace && row.indoors ? ", indoors" : "")],
    isAtLastPlace &&
      "latitude_deg" in row && [
        "Degrees",
        `${row.latitude_deg.toFixed(5)}, ${row.longitude_deg.toFixed(5)}`,
      ],
    row.note && ["Note", row.note],
  ];
}

function droneFacts({ scene, frame, content, status, isFollowing }, drone) {
  const measured = isFollowing ? status?.drones?.[drone]?.battery : null;
  const battery = measured ?? (scene.has_batteries ? frame.drone_battery?.[drone] : null);
  const hop = frame.drone_next_hop?.[drone];
  const isDrone = hop < scene.drone_colours.length;
  return [
    content.plan ? ["Role", content.drones[drone].role] : ["Phase", phaseOf(scene, frame, drone)],
    ["Height", `${format.whole(frame.drone_height[drone])} m`],
    ["Users", String(loadsOf(frame)[drone])],
    !content.plan && ["Battery", battery === null ? "not known" : format.percent(battery)],
    hop !== undefined &&
      (isDrone ? ["Backhaul from", droneName(scene, hop), hop] : ["Backhaul from", "a gateway"]),
    ["Place", format.place(placeOf(frame, { kind: "drone", index: drone }))],
  ];
}

function showChart(card, store, kind, about, dataOf) {
  const chart = new LineChart(card, {
    ...about,
    height: 84,
    onPick: ({ x }) => store.showMoment(x),
  });
  store.watch(["selection", "content"], card, () => {
    chart.figure.hidden = store.chosen(kind) < 0;
    if (!chart.figure.hidden) chart.draw(dataOf(store, store.chosen(kind)));
  });
  store.watch(["time"], card, () => chart.moveCursor(store.frame.seconds));
}

function rateOverTime({ scene, frames, seconds }, user) {
  const styles = [...droneStyles(scene), { name: "unserved", colour: scene.unserved_colour }];
  const used = [
    ...new Set(
      frames.filter((frame) => isPresent(frame, user)).map((frame) => frame.user_drone[user]),
    ),
  ];
  const curves = used.map((drone) => {
    const y = frames.map((frame) =>
      frame.user_drone[user] === drone ? frame.user_rate[user] / 1e6 : NaN,
    );
    return { ...styles.at(drone), x: seconds, y, isBold: true };
  });
  const rules = scene.required_bps ? [{ name: "required", y: scene.required_bps / 1e6 }] : [];
  return { curves, rules, legend: lineLegend(curves) };
}

function loadOverTime({ scene, frames, seconds }, drone) {
  const y = frames.map((frame) => loadsOf(frame)[drone]);
  return { curves: [{ ...droneStyles(scene)[drone], x: seconds, y, isBold: true }] };
}
