// Rows of bars along time, as in a rota.

import { Chart } from "page/chart.js";
import * as format from "page/format.js";

const ROW_HEIGHT = 22;
const LETTER_WIDTH = 7;
const MOST_TOLD = 5; // of a row's spans, in the text alternative

/** It draws {rows, end, legend}. A row is {name, spans, isChosen}, and a span {name, colour, start, end}. */
export class SpanChart extends Chart {
  rows = [];

  paint({ rows, end }) {
    this.rows = rows;
    const names = rows.map((row) => format.shortened(row.name, this.width < 480 ? 14 : 24));
    const left = 10 + LETTER_WIDTH * (d3.max(names, (name) => name.length) ?? 0);
    this.paintXAxis([0, end || 1], left, rows.length * ROW_HEIGHT);
    rows.forEach((row, index) => {
      const group = this.plot.append("g").attr("class", "row").classed("chosen", row.isChosen);
      group.attr("transform", `translate(0,${index * ROW_HEIGHT})`);
      for (const span of [{ start: 0, end }, ...row.spans]) {
        const width = Math.max(this.x(span.end) - this.x(span.start), 1);
        const bar = group.append("rect").attr("fill", span.colour);
        bar
          .attr("x", this.x(span.start))
          .attr("width", width)
          .attr("y", 3)
          .attr("height", ROW_HEIGHT - 6);
      }
      group
        .append("text")
        .attr("x", left - 6)
        .attr("y", 15)
        .attr("text-anchor", "end")
        .text(names[index]);
    });
  }

  describe({ rows }) {
    const told = rows.map(({ name, spans }) => {
      const more = spans.length > MOST_TOLD ? `, and ${spans.length - MOST_TOLD} more` : "";
      return `${name}: ${spans.slice(0, MOST_TOLD).map(spanText).join(", ")}${more}.`;
    });
    return told.join(" ");
  }

  tipAt(x, y) {
    const { row, x: at } = this.pickAt(x, y);
    const span = row?.spans.find(({ start, end }) => start <= at && at <= end);
    return row ? [row.name, ...(span ? [spanText(span)] : [])].join("\n") : "";
  }

  pickAt(x, y) {
    return { row: this.rows[Math.floor(y / ROW_HEIGHT)], x: this.x.invert(x) };
  }
}

function spanText({ name, start, end }) {
  return `${name} from ${format.clock(start)} to ${format.clock(end)}`;
}
