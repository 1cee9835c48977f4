// The map with its tools. map_ground.js and map_actors.js paint it.

import { userColouring } from "page/colouring.js";
import { element, fill, legendItems } from "page/dom.js";
import * as format from "page/format.js";
import { placeOf, presentUsers } from "page/frames.js";
import { paintActors } from "page/map_actors.js";
import { coverageNow, Ground } from "page/map_ground.js";
import { Viewport } from "page/viewport.js";

const REACH = 16; // pixels from a click to what it chooses

export function showMap(stage, store) {
  const map = stage.querySelector("#map");
  const viewport = new Viewport(map, store.scene.size_m, () => store.changed("view"));
  const ground = new Ground(map.querySelector("#ground"), viewport, store);
  offerLayers(stage, store);
  offerFinder(stage, store);

  const pointer = () => d3.mouse(map);
  d3.select(map).on("click", () => {
    if (store.takePlace) store.takePlace(viewport.unproject(pointer()));
    else store.select(nearest(store, viewport, pointer()));
  });
  d3.select(map).on("mousemove", () => {
    const found = nearest(store, viewport, pointer());
    map.title = found ? store.nameOf(found) : "";
    map.style.cursor = store.takePlace ? "crosshair" : found ? "pointer" : "";
  });

  store.watch(["selection"], map, () => {
    if (store.selection) viewport.bringIntoView(placeOf(store.frame, store.selection));
  });
  store.watch(["time", "view", "selection"], stage, () => {
    ground.paint();
    paintActors(viewport.contextOf(map.querySelector("#actors")), viewport, store);
    fill(stage.querySelector("#key"), keyOf(store), legendItems);
    map.ariaLabel = describe(store);
  });
}

function offerLayers(stage, store) {
  const { plan } = store.content;
  const layers = [
    { key: "trails", name: "Trails", isOffered: !plan, isOn: !plan },
    { key: "coverage", name: "Coverage", isOffered: true, isOn: Boolean(plan) },
    { key: "backhaul", name: "Backhaul", isOffered: store.scene.gateways.length > 0, isOn: true },
  ];
  for (const { key, name, isOn } of layers.filter((layer) => layer.isOffered)) {
    const box = element("input", { type: "checkbox", id: `show-${key}` });
    box.checked = isOn;
    box.onchange = () => store.setView({ [key]: box.checked });
    store.view[key] = isOn;
    stage.querySelector("#layers").append(element("label", {}, box, name));
  }
  const colouring = stage.querySelector("#colouring");
  colouring.value = store.view.colouring;
  colouring.onchange = () => store.setView({ colouring: colouring.value });
}

function offerFinder(stage, store) {
  const everyone = [
    ...store.scene.drone_colours.map((_, index) => ({ kind: "drone", index })),
    ...store.scene.user_names.map((_, index) => ({ kind: "user", index })),
  ];
  const names = everyone.map((each) => store.nameOf(each));
  stage.querySelector("#names").append(...names.map((value) => element("option", { value })));
  const finder = stage.querySelector("#finder");
  finder.onchange = () => {
    const typed = finder.value.trim().toLowerCase();
    const exact = names.findIndex((name) => name.toLowerCase() === typed);
    const found =
      everyone[exact >= 0 ? exact : names.findIndex((name) => name.toLowerCase().includes(typed))];
    finder.setCustomValidity(found ? "" : "Nobody has that name.");
    finder.reportValidity();
    if (found && typed) store.select(found);
  };
}

/** The user or drone at a pixel, if any. */
function nearest(store, viewport, [left, top]) {
  const { frame } = store;
  const candidates = [
    ...store.scene.drone_colours.map((_, index) => ({ kind: "drone", index })),
    ...presentUsers(frame).map((index) => ({ kind: "user", index })),
  ];
  const distances = candidates.map((each) => {
    const [x, y] = viewport.project(placeOf(frame, each));
    // A drone's disc is wider than a user's dot, and lies over it.
    return Math.hypot(x - left, y - top) - (each.kind === "drone" ? 6 : 0);
  });
  const index = d3.scan(distances);
  return distances[index] <= REACH ? candidates[index] : null;
}

function keyOf(store) {
  const { scene, view } = store;
  const key = [...userColouring(store).key];
  if (scene.terrain)
    key.push({ name: "buildings, darker if taller", colour: "#7b808c", shape: "square" });
  if (scene.zones.length)
    key.push({ name: "no-fly zone", colour: `${scene.zone_colour}55`, shape: "square" });
  const coverage = view.coverage && coverageNow(store);
  if (coverage?.image) {
    const when = store.content.plan ? "" : ` at ${format.clock(coverage.at_s)}`;
    const clear = scene.required_bps ? "under the required rate" : "without service";
    const name = `0 to ${format.rate(coverage.most_bps)} for a lone user${when}; clear where ${clear}`;
    key.push({ name, colour: `linear-gradient(to right, ${coverage.ramp})`, shape: "ramp" });
  }
  return key;
}

function describe({ frame, scene }) {
  const under =
    scene.required_bps && frame.under >= 0 ? `, ${frame.under} of them under their rate` : "";
  return (
    `Map at ${format.clock(frame.seconds)}, with ${presentUsers(frame).length} users${under}. ` +
    "The tables of users and drones have its values. Arrow keys pan it, and plus and minus zoom."
  );
}
