// What all charts share: a caption, a size in real pixels, an x axis, a cursor, a tip and a legend.

import { element, fill, legendItems } from "page/dom.js";
import * as format from "page/format.js";

const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const TICK_SPACING = 70; // pixels

/** The x axis of a chart over a run. */
export const TIME_AXIS = {
  text: format.clock,
  ticks([, end], count) {
    const step =
      CLOCK_STEPS.find((each) => each * count >= end) ?? Math.ceil(end / count / 3600) * 3600;
    return d3.range(0, end + 1e-6, step);
  },
};

/** An x axis of plain numbers. */
export function numberAxis(label, text = format.number) {
  return { label, text, ticks: ([start, end], count) => d3.ticks(start, end, count) };
}

/** A subclass has `paint(data)`, `describe(data)`, `tipAt(x, y)` and `pickAt(x, y)`, in pixels. */
export class Chart {
  #data = null;
  #cursorAt = null;

  constructor(parent, { title, meaning = "", xAxis = TIME_AXIS, onPick = () => {} }) {
    this.title = title;
    this.xAxis = xAxis;
    this.x = d3.scaleLinear();
    const caption = [element("b", {}, title), element("span", { class: "quiet" }, meaning)];
    this.figure = parent.appendChild(element("figure", {}, element("figcaption", {}, ...caption)));
    this.svg = d3.select(this.figure).append("svg").attr("role", "img");
    this.plot = this.svg.append("g");
    this.cursor = this.svg.append("line").attr("class", "cursor");
    this.legend = this.figure.appendChild(element("ul", { class: "legend" }));
    this.tip = this.figure.appendChild(element("div", { class: "tip", hidden: "" }));

    const pointer = () => d3.mouse(this.svg.node());
    this.svg.on("mousemove", () => this.#showTip(pointer()));
    this.svg.on("mouseleave", () => (this.tip.hidden = true));
    this.svg.on("click", () => onPick(this.pickAt(...pointer())));
    new ResizeObserver(() => {
      if (this.#data && this.figure.clientWidth !== this.width) this.draw(this.#data);
    }).observe(this.figure);
  }

  /** `data.legend` lists {name, colour}. The rest of `data` is the subclass's. */
  draw(data) {
    this.#data = data;
    this.width = this.figure.clientWidth;
    this.plot.selectAll("*").remove();
    if (!this.width) return;
    this.paint(data);
    this.svg.attr("aria-label", `${this.title}. ${this.describe(data)}`);
    fill(this.legend, data.legend ?? [], legendItems);
    this.moveCursor(this.#cursorAt);
  }

  moveCursor(value) {
    this.#cursorAt = value;
    const x = Math.min(this.x(value), this.x.range()[1]); // a live map runs ahead of its charts
    this.cursor
      .attr("x1", x)
      .attr("x2", x)
      .attr("visibility", value === null ? "hidden" : null);
  }

  /** Size the chart around a plot that ends at `bottom`, and draw the x axis under it. */
  paintXAxis(domain, left, bottom) {
    const { label, text, ticks } = this.xAxis;
    const right = this.width - 22;
    this.x.domain(domain).range([left, right]);
    this.svg.attr("height", bottom + (label ? 38 : 22));
    this.cursor.attr("y1", 0).attr("y2", bottom);
    const values = ticks(domain, Math.max(2, (right - left) / TICK_SPACING));
    const axis = d3.axisBottom(this.x).tickValues(values).tickFormat(text).tickSize(4);
    this.plot.append("g").attr("transform", `translate(0,${bottom})`).call(axis);
    if (label) {
      const middle = (left + right) / 2;
      this.plot
        .append("text")
        .attr("x", middle)
        .attr("y", bottom + 34)
        .attr("text-anchor", "middle")
        .text(label);
    }
  }

  #showTip([x, y]) {
    const text = this.tipAt(x, y);
    const isLeft = x < this.width / 2;
    this.tip.hidden = !text;
    this.tip.textContent = text;
    this.tip.style.top = `${d3.mouse(this.figure)[1] - 16}px`;
    this.tip.style.left = isLeft ? `${x + 14}px` : "";
    this.tip.style.right = isLeft ? "" : `${this.width - x + 14}px`;
  }
}
