// The drones: their table, and charts of their load, height, battery and phase.

import { droneStyles, MOST_DRONES_IN_A_KEY } from "page/colouring.js";
import * as format from "page/format.js";
import { loadsOf, phaseOf, stretches } from "page/frames.js";
import { LineChart, lineLegend } from "page/line_chart.js";
import { SpanChart } from "page/span_chart.js";
import { Table } from "page/table.js";

const PHASE_COLOURS = {
  serving: "#2e8b57",
  "taking off": "#9cc9ea",
  outbound: "#4d9ad1",
  returning: "#e8a33d",
  landing: "#f3d19c",
  swapping: "#8e6bb8",
  checking: "#c9b6e0",
  ready: "#c9cfd8",
  grounded: "#7d8794",
  failed: "#b3201a",
};

const LOAD = {
  title: "Users on each drone",
  yText: format.whole,
  valueOf: (frame, drone) => loadsOf(frame)[drone],
};

export function showDrones(section, store) {
  const { scene } = store;
  showTable(section, store);
  if (store.content.plan) return;
  showPhases(section, store);
  showQuantity(section, store, LOAD);
  if (scene.heights_change) {
    const limits = [
      { name: "floor", y: scene.floor_m },
      { name: "ceiling", y: scene.ceiling_m },
    ];
    showQuantity(section, store, {
      title: "Height above the ground, m",
      valueOf: (frame, drone) => frame.drone_height[drone],
      rules: limits.filter(({ y }) => y),
    });
  }
  if (scene.has_batteries) {
    const valueOf = (frame, drone) => frame.drone_battery[drone];
    showQuantity(section, store, {
      title: "Battery",
      yText: format.percent,
      yRange: [0, 1],
      valueOf,
    });
  }
}

function showTable(section, store) {
  const { scene } = store;
  const row = (drone) => store.content.drones[drone];
  const degrees = d3.format(".6f");
  const ofFlight = [
    { title: "Phase", value: (drone) => phaseOf(scene, store.frame, drone) },
    scene.has_batteries && {
      title: "Battery",
      value: (drone) => store.frame.drone_battery?.[drone],
      text: format.percent,
    },
    { title: "Time serving", value: (drone) => row(drone).serving_s, text: format.duration },
    { title: "Delivered Mbit", value: (drone) => row(drone).delivered_mbit, text: format.number },
  ];
  const ofPlan = [
    { title: "Role", value: (drone) => row(drone).role },
    { title: "East m", value: (drone) => row(drone).x_m, text: format.whole },
    { title: "North m", value: (drone) => row(drone).y_m, text: format.whole },
    row(0)?.latitude_deg !== undefined && {
      title: "Latitude",
      value: (drone) => row(drone).latitude_deg,
      text: degrees,
    },
    row(0)?.latitude_deg !== undefined && {
      title: "Longitude",
      value: (drone) => row(drone).longitude_deg,
      text: degrees,
    },
  ];
  const columns = [
    { title: "Drone", value: (drone) => scene.drone_names[drone] },
    { title: "Users", value: (drone) => loadsOf(store.frame)[drone] },
    { title: "Height m", value: (drone) => store.frame.drone_height[drone], text: format.whole },
    ...(store.content.plan ? ofPlan : ofFlight).filter(Boolean),
  ];
  const table = new Table(section, {
    label: "Drones",
    columns,
    onPick: (index) => store.select({ kind: "drone", index }),
  });
  store.watch(["content", "time", "selection"], section, () =>
    table.draw(d3.range(store.content.drones.length), store.chosen("drone")),
  );
}

function pick(store, drone, seconds) {
  if (drone !== undefined) store.select({ kind: "drone", index: drone });
  if (seconds >= 0) store.showMoment(seconds);
}

function showPhases(section, store) {
  const { scene } = store;
  const chart = new SpanChart(section, {
    title: "What each drone did",
    onPick: ({ row, x }) => pick(store, row?.drone, x),
  });
  const styleOf = (name) => ({ name, colour: PHASE_COLOURS[name], shape: "square" });
  store.watch(["content", "selection"], section, () => {
    const rows = droneStyles(scene).map(({ name }, drone) => {
      const phaseIn = (frame) => frame.recorded && scene.phases[frame.drone_phase[drone]];
      const spans = stretches(store.frames, scene.slot_s, phaseIn).filter(({ value }) => value);
      const isChosen = drone === store.chosen("drone");
      return {
        drone,
        name,
        isChosen,
        spans: spans.map((span) => ({ ...span, ...styleOf(span.value) })),
      };
    });
    const phases = new Set(rows.flatMap(({ spans }) => spans.map((span) => span.name)));
    chart.figure.hidden = phases.size < 2;
    chart.draw({ rows, end: store.lastSecond + scene.slot_s, legend: [...phases].map(styleOf) });
  });
  store.watch(["time"], section, () => chart.moveCursor(store.frame.seconds));
}

function showQuantity(section, store, { valueOf, rules, ...about }) {
  const chart = new LineChart(section, {
    ...about,
    onPick: ({ curve, x }) => pick(store, curve?.drone, x),
  });
  store.watch(["content", "selection"], chart.figure, () => {
    const chosen = store.chosen("drone");
    const x = store.seconds;
    const curves = droneStyles(store.scene).map((style, drone) => ({
      ...style,
      drone,
      x,
      y: store.frames.map((frame) => (frame.recorded ? valueOf(frame, drone) : NaN)),
      isBold: drone === chosen,
      isFaint: chosen >= 0 && drone !== chosen,
    }));
    chart.draw({
      curves,
      rules,
      legend: curves.length <= MOST_DRONES_IN_A_KEY ? lineLegend(curves) : [],
    });
  });
  store.watch(["time"], chart.figure, () => chart.moveCursor(store.frame.seconds));
}
