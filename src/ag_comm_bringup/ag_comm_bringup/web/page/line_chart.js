// Curves against numbered axes.

import { Chart } from "page/chart.js";
import * as format from "page/format.js";

const TOP = 10;
const LETTER_WIDTH = 7.5;
const MOST_IN_A_TIP = 8;

/**
 * It draws {curves, rules, dot, legend}.
 * A curve is {name, colour, x, y}, with x rising, and may be `isBold`, `isFaint` or `isDashed`.
 * A rule is {name} with an `x` or a `y`. The dot is {name, x, y}.
 */
export class LineChart extends Chart {
  /** `yRange` is "from zero", "fitted", "log", or the two ends. */
  constructor(
    parent,
    { height = 130, yText = format.number, yRange = "from zero", isStepped, ...shared },
  ) {
    super(parent, shared);
    Object.assign(this, { height, yText, yRange, isStepped });
    this.y = yRange === "log" ? d3.scaleLog() : d3.scaleLinear();
    this.curves = [];
  }

  paint({ curves, rules = [], dot }) {
    this.curves = curves.filter((curve) => curve.y.some(Number.isFinite));
    const left = this.#scaleY(rules);
    const end = d3.max([...curves.map((curve) => curve.x.at(-1)), ...rules.map((rule) => rule.x)]);
    this.paintXAxis([0, end || 1], left, this.height);
    const axis = d3.axisLeft(this.y).tickValues(this.yTicks).tickFormat(this.yText);
    axis.tickSize(left - this.x.range()[1]);
    this.plot.append("g").attr("transform", `translate(${left},0)`).call(axis);
    for (const curve of this.curves.toSorted((a, b) => !!a.isBold - !!b.isBold))
      this.#paintCurve(curve);
    for (const rule of rules) this.#paintRule(rule);
    if (dot) {
      const circle = this.plot.append("circle").attr("cx", this.x(dot.x)).attr("cy", this.y(dot.y));
      circle
        .attr("r", 6)
        .attr("fill", "white")
        .attr("stroke", "var(--accent)")
        .attr("stroke-width", 3);
      circle.append("title").text(dot.name);
    }
  }

  describe() {
    const { text } = this.xAxis;
    const told = this.curves.map(({ name, x, y }) => {
      const first = y.findIndex(Number.isFinite);
      const last = y.findLastIndex(Number.isFinite);
      const [least, most] = d3.extent(y).map(this.yText);
      const ends = `from ${this.yText(y[first])} at ${text(x[first])} to ${this.yText(y[last])} at ${text(x[last])}`;
      return `${name} goes ${ends}, between ${least} and ${most}.`;
    });
    return told.join(" ") || "There is nothing to show yet.";
  }

  tipAt(x, y) {
    const points = this.#pointsAt(x, y)
      .slice(0, MOST_IN_A_TIP)
      .sort((a, b) => b.y - a.y);
    const lines = points.map(
      ({ curve, index }) => curve.tipOf?.(index) ?? `${curve.name}: ${this.yText(curve.y[index])}`,
    );
    return lines.length ? [this.xAxis.text(this.x.invert(x)), ...lines].join("\n") : "";
  }

  /** The x of the click, and the `curve` that passes nearest to it. */
  pickAt(x, y) {
    return { ...this.#pointsAt(x, y)[0], x: this.x.invert(x), y: this.y.invert(y) };
  }

  /** Each curve's point at a pixel's x, the nearest to the pixel first. */
  #pointsAt(x, y) {
    const away = (point) => Math.abs(this.y(point.y) - y);
    return this.curves
      .map((curve) => {
        const index = Math.max(d3.bisectRight(curve.x, this.x.invert(x)) - 1, 0);
        return { curve, index, y: curve.y[index] };
      })
      .filter((point) => Number.isFinite(point.y))
      .sort((a, b) => away(a) - away(b));
  }

  /** Returns the room that the ticks' labels need. */
  #scaleY(rules) {
    const ends = [
      ...this.curves.flatMap((curve) => d3.extent(curve.y)),
      ...rules.map((rule) => rule.y),
    ];
    const [least = 1, most = 1] = d3.extent(ends);
    const domains = {
      "from zero": [Math.min(least, 0), most || 1],
      fitted: [least, most],
      log: [least, most],
    };
    this.y.domain(domains[this.yRange] ?? this.yRange).range([this.height, TOP]);
    const count = Math.round(this.height / 40);
    this.yTicks = this.y.nice(count).ticks(count);
    if (this.yRange === "log")
      this.yTicks = this.yTicks.filter((tick) => Number.isInteger(Math.log10(tick)));
    if (this.yText === format.whole) this.yTicks = this.yTicks.filter(Number.isInteger);
    return 8 + LETTER_WIDTH * (d3.max(this.yTicks, (tick) => this.yText(tick).length) ?? 1);
  }

  #paintCurve({ name, colour, x, y, isBold, isFaint, isDashed }) {
    const line = d3
      .line()
      .defined((index) => Number.isFinite(y[index]))
      .x((index) => this.x(x[index]).toFixed(1))
      .y((index) => this.y(y[index]).toFixed(1))
      .curve(this.isStepped ? d3.curveStepAfter : d3.curveLinear);
    this.plot
      .append("path")
      .attr("class", "curve")
      .attr("data-name", name)
      .attr("d", line(d3.range(x.length)))
      .attr("stroke", colour)
      .attr("stroke-width", isBold ? 2 : 1.2)
      .attr("stroke-dasharray", isDashed ? "6 4" : null)
      .attr("opacity", isFaint ? 0.3 : null);
  }

  #paintRule({ name, x, y }) {
    const [left, right] = this.x.range();
    const isLevel = y !== undefined;
    const [x1, x2] = isLevel ? [left, right] : [this.x(x), this.x(x)];
    const [y1, y2] = isLevel ? [this.y(y), this.y(y)] : [this.height, TOP];
    const isAtRight = x2 > right - 70;
    const rule = this.plot.append("g").attr("class", "rule");
    rule.append("line").attr("x1", x1).attr("x2", x2).attr("y1", y1).attr("y2", y2);
    const label = rule
      .append("text")
      .text(name)
      .attr("text-anchor", isAtRight ? "end" : "start");
    label.attr("x", isAtRight ? x2 - 4 : x2 + 4).attr("y", y2 < 20 ? y2 + 13 : y2 - 4);
  }
}

export function lineLegend(curves) {
  return curves.map(({ name, colour }) => ({ name, colour, shape: "line" }));
}
