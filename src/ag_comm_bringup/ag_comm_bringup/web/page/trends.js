// The service over time, for the policy and for each baseline.

import { note } from "page/dom.js";
import * as format from "page/format.js";
import { unpackArrays } from "page/frames.js";
import { LineChart, lineLegend } from "page/line_chart.js";

const TRENDS = [
  {
    key: "under",
    title: "Users under their rate",
    meaning: "How many had less than they require. Lower is better.",
    yText: format.whole,
    applies: (scene) => scene.required_bps,
  },
  {
    key: "fair",
    title: "Fair throughput, Mbit/s",
    meaning: "The total times Jain's index. Higher is better.",
    applies: (scene) => scene.shows_fair_rate,
  },
  {
    key: "total",
    title: "Total throughput, Mbit/s",
    meaning: "All users' rates together. Higher is better.",
  },
  {
    key: "least",
    title: "Least rate, Mbit/s",
    meaning: "That of the worst-served user. Higher is better.",
  },
  {
    key: "jain",
    title: "Jain's index",
    meaning: "It is 1 if all have the same rate. Higher is better.",
    yRange: "fitted",
  },
];

export function showTrends(section, store) {
  const every = store.frames[1]?.seconds;
  if (every > 1.5 * store.scene.slot_s) {
    section.append(
      note(
        `The map and the charts show one slot every ${format.duration(every)}. Sentences and totals count all slots.`,
      ),
    );
  }
  const baselines = store.content.baselines.map((method) => ({
    ...method,
    arrays: unpackArrays(method.arrays),
  }));
  for (const { key, applies = () => true, ...about } of TRENDS) {
    if (!applies(store.scene)) continue;
    const chart = new LineChart(section, { ...about, onPick: ({ x }) => store.showMoment(x) });
    store.watch(["content"], chart.figure, () => {
      const x = store.seconds;
      const curves = [
        { ...store.content.policy, x, y: store.frames.map((frame) => frame[key]), isBold: true },
        ...baselines.map(({ name, colour, arrays }) => ({ name, colour, x, y: arrays[key] })),
      ];
      chart.draw({ curves, legend: baselines.length ? lineLegend(curves) : [] });
    });
    store.watch(["time"], chart.figure, () => chart.moveCursor(store.frame.seconds));
  }
}
