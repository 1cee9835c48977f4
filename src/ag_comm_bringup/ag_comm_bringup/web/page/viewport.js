// Which part of the field the map shows: panning and zooming, by pointer, button and key.

import * as format from "page/format.js";

const STEP = 60; // pixels
const MARGIN = 0.95;
const CLOSEST_M = 20; // across the map

export class Viewport {
  #transform = d3.zoomIdentity;

  constructor(map, sizeM, onChange) {
    this.map = d3.select(map);
    this.sizeM = sizeM;
    this.zoom = d3
      .zoom()
      .scaleExtent([0.25, Math.max(sizeM / CLOSEST_M, 4)])
      .clickDistance(4);
    // One finger scrolls the page, until the map has been zoomed.
    this.zoom.filter(
      () => !d3.event.button && (d3.event.touches?.length !== 1 || this.#transform.k > 1),
    );
    this.zoom.on("zoom", () => {
      this.#transform = d3.event.transform;
      this.#measure();
      onChange();
    });
    this.map.call(this.zoom).on("keydown", () => this.#onKey(d3.event));
    document.getElementById("zoom-in").onclick = () => this.zoomBy(2);
    document.getElementById("zoom-out").onclick = () => this.zoomBy(1 / 2);
    document.getElementById("zoom-fit").onclick = () => this.fit();
    new ResizeObserver(() => {
      this.#measure();
      onChange();
    }).observe(map);
    this.#measure();
  }

  /** A place in metres, in pixels. */
  project([x, y]) {
    return [this.origin[0] + x * this.pixelsPerM, this.origin[1] - y * this.pixelsPerM];
  }

  unproject([left, top]) {
    return [(left - this.origin[0]) / this.pixelsPerM, (this.origin[1] - top) / this.pixelsPerM];
  }

  contains([left, top]) {
    return left >= 0 && left <= this.width && top >= 0 && top <= this.height;
  }

  zoomBy(factor) {
    this.zoom.scaleBy(this.map, factor);
  }

  fit() {
    this.zoom.transform(this.map, d3.zoomIdentity);
  }

  bringIntoView(place) {
    const [left, top] = this.project(place);
    if (Number.isFinite(left) && !this.contains([left, top]))
      this.#pan(this.width / 2 - left, this.height / 2 - top);
  }

  /** A canvas's context, cleared and sized for the screen's own pixels. */
  contextOf(canvas) {
    const ratio = devicePixelRatio;
    const [width, height] = [Math.round(this.width * ratio), Math.round(this.height * ratio)];
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(ratio, ratio);
    return context;
  }

  #pan(right, down) {
    this.zoom.translateBy(this.map, right / this.#transform.k, down / this.#transform.k);
  }

  #onKey(event) {
    const action = {
      ArrowLeft: () => this.#pan(STEP, 0),
      ArrowRight: () => this.#pan(-STEP, 0),
      ArrowUp: () => this.#pan(0, STEP),
      ArrowDown: () => this.#pan(0, -STEP),
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #measure() {
    ({ clientWidth: this.width, clientHeight: this.height } = this.map.node());
    this.origin = this.#transform.apply([this.width / 2, this.height / 2]);
    this.pixelsPerM = (this.#transform.k * MARGIN * Math.min(this.width, this.height)) / this.sizeM;
    this.map.style("touch-action", this.#transform.k > 1 ? "none" : "pan-y");
    const barM = d3.tickStep(0, 90 / this.pixelsPerM, 1);
    d3.select("#scale")
      .style("width", `${barM * this.pixelsPerM}px`)
      .text(format.metres(barM));
  }
}
