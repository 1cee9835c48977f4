// The distribution of users' mean rates. A click chooses the user at that point of the curve.

import { numberAxis } from "page/chart.js";
import * as format from "page/format.js";
import { unpackArrays } from "page/frames.js";
import { LineChart, lineLegend } from "page/line_chart.js";

export function showDistribution(section, store) {
  let ranked = []; // {user, mbps}, from the lowest
  const chart = new LineChart(section, {
    title: "Share of users with a mean rate up to…",
    meaning: "A curve further right is better, and a steeper one is fairer.",
    xAxis: numberAxis("mean rate while present, Mbit/s"),
    yText: format.percent,
    yRange: [0, 1],
    height: 180,
    isStepped: true,
    onPick({ x, y }) {
      const pixels = ({ mbps }, rank) =>
        Math.hypot(chart.x(mbps) - chart.x(x), chart.y((rank + 1) / ranked.length) - chart.y(y));
      if (ranked.length)
        store.select({ kind: "user", index: ranked[d3.scan(ranked.map(pixels))].user });
    },
  });
  const baselines = store.content.baselines.map(({ name, colour, arrays }) => {
    const rates = Array.from(unpackArrays(arrays).user_rates.sort(), (bps) => bps / 1e6);
    return { name, colour, ...cumulative(rates) };
  });

  store.watch(["content", "selection"], section, () => {
    const { users, policy } = store.content;
    ranked = users
      .map((row, user) => ({ user, mbps: row.mean_rate_bps / 1e6 }))
      .filter(({ user }) => users[user].present_s !== 0)
      .sort((a, b) => a.mbps - b.mbps);
    const curves = [
      { ...policy, ...cumulative(ranked.map(({ mbps }) => mbps)), isBold: true },
      ...baselines,
    ];
    const rank = ranked.findIndex(({ user }) => user === store.chosen("user"));
    const { required_bps: required } = store.scene;
    chart.draw({
      curves,
      rules: required ? [{ name: "required", x: required / 1e6 }] : [],
      dot: rank >= 0 && {
        name: store.nameOf(store.selection),
        x: ranked[rank].mbps,
        y: (rank + 1) / ranked.length,
      },
      legend: baselines.length ? lineLegend(curves) : [],
    });
  });
}

function cumulative(sorted) {
  return {
    x: [sorted[0], ...sorted],
    y: d3.range(sorted.length + 1).map((count) => count / sorted.length),
  };
}
