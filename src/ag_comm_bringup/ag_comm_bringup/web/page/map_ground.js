// What lies under the users and drones: the field, the terrain, the coverage and the no-fly zones.

/** The coverage layer that was worked out nearest to the moment on show. */
export function coverageNow({ content, frame }) {
  return content.coverage[
    d3.scan(content.coverage.map(({ at_s }) => Math.abs(at_s - frame.seconds)))
  ];
}

export class Ground {
  #painted = [];
  #terrain = new Image();
  #coverage = new Image();

  constructor(canvas, viewport, store) {
    Object.assign(this, { canvas, viewport, store });
    for (const image of [this.#terrain, this.#coverage]) {
      image.onload = () => {
        this.#painted = [];
        store.changed("view");
      };
    }
    if (store.scene.terrain) this.#terrain.src = store.scene.terrain.image;
  }

  /** Scaling the images is slow, so it paints only when something that it shows has changed. */
  paint() {
    const { viewport, store } = this;
    const coverage = store.view.coverage ? coverageNow(store)?.image : null;
    if (coverage && coverage !== this.#coverage.src) {
      this.#coverage.src = coverage;
      return;
    }
    const wanted = [
      ...viewport.origin,
      viewport.pixelsPerM,
      viewport.width,
      viewport.height,
      coverage,
    ];
    if (wanted.every((value, index) => value === this.#painted[index])) return;
    this.#painted = wanted;

    const { scene } = store;
    const context = viewport.contextOf(this.canvas);
    context.fillStyle = "#fbfaf6";
    context.fillRect(...this.#square(scene.size_m));
    if (scene.terrain) {
      context.globalAlpha = 0.75;
      context.drawImage(this.#terrain, ...this.#square(scene.terrain.size_m));
      context.globalAlpha = 1;
    } else {
      this.#paintGrid(context);
    }
    if (coverage) context.drawImage(this.#coverage, ...this.#square(scene.size_m));
    context.strokeStyle = "#9aa4b1";
    context.strokeRect(...this.#square(scene.size_m));
    this.#paintZones(context);
  }

  /** A square around the field's centre, as a canvas takes it. */
  #square(sizeM) {
    const side = sizeM * this.viewport.pixelsPerM;
    return [...this.viewport.project([-sizeM / 2, sizeM / 2]), side, side];
  }

  #paintGrid(context) {
    const edge = this.store.scene.size_m / 2;
    context.beginPath();
    for (const at of d3.ticks(-edge, edge, 8)) {
      for (const [from, to] of [
        [
          [at, -edge],
          [at, edge],
        ],
        [
          [-edge, at],
          [edge, at],
        ],
      ]) {
        context.moveTo(...this.viewport.project(from));
        context.lineTo(...this.viewport.project(to));
      }
    }
    context.strokeStyle = "#ebe9e1";
    context.stroke();
  }

  #paintZones(context) {
    const { zones, zone_colour: colour } = this.store.scene;
    context.fillStyle = `${colour}30`;
    context.strokeStyle = colour;
    context.lineWidth = 1.5;
    for (const outline of zones) {
      context.beginPath();
      for (const corner of outline) context.lineTo(...this.viewport.project(corner));
      context.closePath();
      context.fill();
      context.stroke();
    }
  }
}
