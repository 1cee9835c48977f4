// A training's curves.

import { numberAxis } from "page/chart.js";
import { LineChart, lineLegend } from "page/line_chart.js";

const UNSEEN =
  "Dashed lines are the baselines, on the same few episodes. These have coarse slots, so ag-comm eval's figure differs.";
const AXES = {
  seconds: numberAxis("training time, s"),
  steps: numberAxis("simulated slots", d3.format("~s")),
};

export function showLearning(section, { content: { learning, policy } }) {
  const { title, meaning, unseen, baselines, exploring, losses } = learning;
  const draw = (about, axis, curves) => {
    const chart = new LineChart(section, { xAxis: AXES[axis], yRange: "fitted", ...about });
    const placed = curves.map((curve) => ({ ...curve, x: curve[axis], y: curve.values }));
    chart.draw({ curves: placed, legend: lineLegend(placed) });
  };

  if (unseen) {
    const levels = baselines.map((method) => ({
      ...unseen,
      ...method,
      values: unseen.values.map(() => method.value),
      isDashed: true,
    }));
    const curves = [{ ...unseen, ...policy, isBold: true }, ...levels];
    const about = { title: `${title} on unseen episodes`, meaning: `${meaning} ${UNSEEN}` };
    draw({ ...about, height: 200 }, "seconds", curves);
    draw({ title: "The same, by experience", height: 140 }, "steps", curves);
  }
  if (exploring.length) {
    const about = {
      title: `${title} while exploring`,
      meaning: "With noise in the actions, for each size that it trained on. Higher is better.",
    };
    draw(about, "seconds", coloured(exploring));
  }
  if (losses.length) {
    const about = {
      title: "Losses",
      meaning: "What the networks minimise. A loss need not fall while the policy improves.",
    };
    const positive = losses.map((curve) => ({
      ...curve,
      values: curve.values.map((value) => (value > 0 ? value : NaN)),
    }));
    draw({ ...about, yRange: "log", yText: d3.format(".2~g") }, "seconds", coloured(positive));
  }
}

/** These curves are no methods, so they keep clear of the methods' colours. */
function coloured(curves) {
  return curves.map((curve, index) => ({
    ...curve,
    colour: d3.interpolateOranges(1 - (0.65 * index) / curves.length),
  }));
}
