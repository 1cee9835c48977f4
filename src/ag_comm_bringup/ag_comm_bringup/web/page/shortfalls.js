// Who was under the required rate, and when.

import { isUnder, UNDER_COLOUR } from "page/colouring.js";
import { note } from "page/dom.js";
import * as format from "page/format.js";
import { isPresent, stretches } from "page/frames.js";
import { SpanChart } from "page/span_chart.js";

const MOST_ROWS = 10;
const UNDER = { name: "under the rate", colour: UNDER_COLOUR, shape: "square" };
const ABSENT = { name: "absent", colour: "#c9cfd8", shape: "square" };

export function showShortfalls(section, store) {
  const { scene } = store;
  const nobody = section.appendChild(note(`Nobody fell under ${format.rate(scene.required_bps)}.`));
  const chart = new SpanChart(section, {
    title: `Time under ${format.rate(scene.required_bps)}`,
    meaning: `Up to ${MOST_ROWS} users, those who went without for longest. Less red is better.`,
    onPick({ row, x }) {
      if (row) store.select({ kind: "user", index: row.user });
      if (x >= 0) store.showMoment(x);
    },
  });

  function rowOf(user) {
    const stateOf = (frame) =>
      isPresent(frame, user) ? isUnder(scene, frame.user_rate[user]) && UNDER : ABSENT;
    const spans = stretches(store.frames, scene.slot_s, stateOf).filter(({ value }) => value);
    return {
      user,
      name: scene.user_names[user],
      spans: spans.map((span) => ({ ...span, ...span.value })),
      isChosen: user === store.chosen("user"),
    };
  }

  store.watch(["content", "selection"], section, () => {
    const seconds = store.content.users.map((user) => user.under_s);
    const under = d3.range(seconds.length).filter((user) => seconds[user] > 0);
    const rows = under
      .sort((a, b) => seconds[b] - seconds[a])
      .slice(0, MOST_ROWS)
      .map(rowOf);
    nobody.hidden = rows.length > 0;
    chart.figure.hidden = rows.length === 0;
    chart.draw({ rows, end: store.lastSecond + scene.slot_s, legend: [UNDER, ABSENT] });
  });
  store.watch(["time"], section, () => chart.moveCursor(store.frame.seconds));
}
