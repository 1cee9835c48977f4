// Names on the map. One that would cover another, or a drone, is left out.

import { shortened } from "page/format.js";

const HALF_HEIGHT = 7;
const LONGEST = 24;

export class Labels {
  #wanted = [];
  #taken = []; // boxes, each {left, right, y, halfHeight}

  constructor(context, viewport) {
    this.context = context;
    this.viewport = viewport;
  }

  /** `gap` is how far beside the pixel the text starts. Earlier labels win. */
  add(text, pixel, gap) {
    this.#wanted.push({ text, pixel, gap, isChosen: false });
  }

  addChosen(text, pixel, gap) {
    this.#wanted.unshift({ text, pixel, gap, isChosen: true });
  }

  keepClear([x, y], radius) {
    this.#taken.push({ left: x - radius, right: x + radius, y, halfHeight: radius });
  }

  paint() {
    const { context } = this;
    Object.assign(context, {
      textAlign: "left",
      textBaseline: "middle",
      strokeStyle: "#ffffffd8",
      lineWidth: 3,
    });
    for (const { text, pixel, gap, isChosen } of this.#wanted) {
      context.font = `${isChosen ? "bold 13px" : "12px"} system-ui, sans-serif`;
      const shown = shortened(text, LONGEST);
      const width = context.measureText(shown).width;
      const [x, y] = pixel;
      const sides = [x + gap, x - gap - width]
        .map((left) => ({ left, right: left + width, y, halfHeight: HALF_HEIGHT }))
        .filter((box) => box.left >= 0 && box.right <= this.viewport.width);
      const box = sides.find((side) => this.#isFree(side)) ?? (isChosen && sides[0]);
      if (!box) continue;
      this.#taken.push(box);
      context.fillStyle = isChosen ? "#1b2330" : "#3d4757";
      context.strokeText(shown, box.left, y);
      context.fillText(shown, box.left, y);
    }
  }

  #isFree(box) {
    const overlaps = (other) =>
      box.left < other.right &&
      other.left < box.right &&
      Math.abs(box.y - other.y) < box.halfHeight + other.halfHeight;
    return !this.#taken.some(overlaps);
  }
}
