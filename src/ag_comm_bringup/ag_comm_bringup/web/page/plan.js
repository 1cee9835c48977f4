// What only a plan has: its rota, and its own tables.

import { element, note } from "page/dom.js";
import * as format from "page/format.js";
import { SpanChart } from "page/span_chart.js";
import { Table } from "page/table.js";

const AWAY_FROM_STATION = d3.scaleOrdinal(["#c9cfd8", "#8d99a6", "#e6dcc3", "#566171"]);

export function showPlan(place, store) {
  const { tables, rota } = store.content.plan;
  for (const table of tables) showTable(addSection(place, table.title, table.note), table);
  if (rota.length) showRota(addSection(place, "Rota", ""), rota, store);
}

function addSection(place, title, text) {
  return place.appendChild(
    element("section", { "aria-label": title }, element("h2", {}, title), note(text)),
  );
}

function showTable(section, { title, columns, rows }) {
  const text = (value) => (typeof value === "number" ? format.number(value) : value);
  const style = (value) => (value.length > 20 ? "words" : "");
  const described = columns.map((name, index) => ({
    title: name,
    value: (row) => rows[row][index],
    text,
    style,
  }));
  new Table(section, { label: title, columns: described }).draw(d3.range(rows.length));
}

function showRota(section, rota, store) {
  const spans = rota.map(({ row, activity, station, start_s: start, end_s: end }) => {
    const name = station === null ? activity : `${activity} ${station}`;
    const colour = store.scene.drone_colours[station] ?? AWAY_FROM_STATION(activity);
    return { row, name, colour, start, end, shape: "square" };
  });
  const rows = d3
    .nest()
    .key((span) => span.row)
    .entries(spans)
    .map(({ key, values }) => ({ name: key, spans: values }));
  const legend = [...new Map(spans.map((span) => [span.name, span])).values()];
  new SpanChart(section, { title: "Who flies when" }).draw({
    rows,
    legend,
    end: d3.max(spans, (span) => span.end),
  });

  const columns = [
    { title: "Who", value: (index) => spans[index].row },
    { title: "What", value: (index) => spans[index].name },
    { title: "From", value: (index) => spans[index].start, text: format.clock },
    { title: "To", value: (index) => spans[index].end, text: format.clock },
  ];
  new Table(section, { label: "Shifts", columns, sortBy: "From" }).draw(d3.range(spans.length));
}
