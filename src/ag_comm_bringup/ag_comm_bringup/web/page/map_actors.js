// What moves on the map: trails, links, users and drones.

import { userColouring } from "page/colouring.js";
import { isPresent, placeOf, presentUsers } from "page/frames.js";
import { Labels } from "page/map_labels.js";

const INK = "#1b2330";
const TRAIL_S = 600;
const MOST_TIED = 60; // users; with more, a line to each would hide the map
const MOST_NAMED = 30; // users in view
const DRONE_RADIUS = 10;

export function paintActors(context, viewport, store) {
  const painter = new Painter(context, viewport, store);
  context.lineJoin = "round";
  painter.ties();
  if (store.view.trails) painter.trails();
  if (store.view.backhaul) painter.backhaul();
  painter.fixtures();
  painter.users();
  painter.drones();
  painter.selection();
  painter.names();
}

class Painter {
  constructor(context, viewport, store) {
    Object.assign(this, { context, viewport, store, scene: store.scene, frame: store.frame });
    this.present = presentUsers(this.frame);
    this.labels = new Labels(context, viewport);
  }

  /** A line from each user to its drone, or only those of whoever is chosen. */
  ties() {
    const { store, frame } = this;
    this.context.setLineDash([2, 3]);
    for (const user of this.present) {
      const drone = frame.user_drone[user];
      const isChosen = user === store.chosen("user") || drone === store.chosen("drone");
      if (drone >= 0 && (isChosen || this.present.length <= MOST_TIED)) {
        const colour = this.scene.drone_colours[drone] + (isChosen ? "" : "90");
        this.#line([this.#at("user", user), this.#at("drone", drone)], colour, isChosen ? 2 : 1);
      }
    }
    this.context.setLineDash([]);
  }

  trails() {
    const { frames, index } = this.store;
    const past = frames
      .slice(0, index + 1)
      .filter(({ seconds }) => seconds >= this.frame.seconds - TRAIL_S);
    const trailOf = (kind, who, when = past) => when.map((frame) => this.#at(kind, who, frame));
    this.scene.drone_colours.forEach((colour, drone) => {
      this.#line(
        trailOf("drone", drone),
        `${colour}c0`,
        drone === this.store.chosen("drone") ? 4 : 2,
      );
    });
    const user = this.store.chosen("user");
    if (user >= 0)
      this.#line(
        trailOf(
          "user",
          user,
          past.filter((frame) => isPresent(frame, user)),
        ),
        INK,
        1.5,
      );
  }

  backhaul() {
    const project = (place) => this.viewport.project(place);
    const drones = this.scene.drone_colours.map((_, drone) => this.#at("drone", drone));
    const nodes = [...drones, ...this.scene.gateways.map(project)];
    const planned = this.store.content.plan?.links.map((ends) => ends.map(project));
    const flown = Array.from(this.frame.drone_next_hop ?? [], (hop, drone) => [
      nodes[hop],
      drones[drone],
    ]);
    for (const ends of (planned ?? flown).filter(([from]) => from)) {
      this.#line(ends, "#ffffffb0", 4);
      this.context.setLineDash([7, 4]);
      this.#line(ends, INK, 2);
      this.context.setLineDash([]);
    }
  }

  /** The gateways and the base. */
  fixtures() {
    const { gateways, base } = this.scene;
    const named = gateways.map((place) => ["gateway", place, d3.symbolTriangle]);
    if (base) named.push(["base", base, d3.symbolSquare]);
    for (const [name, place, type] of named) {
      const pixel = this.viewport.project(place);
      this.context.save();
      this.context.translate(...pixel);
      this.context.beginPath();
      d3.symbol().type(type).size(130).context(this.context)();
      this.#finish(INK, "white", 1.5);
      this.context.restore();
      this.labels.add(name, pixel, 12);
    }
  }

  users() {
    const { context } = this;
    const { styles, styleOf } = userColouring(this.store);
    const groups = new Map(styles.map((style) => [style, []]));
    for (const user of this.present) groups.get(styleOf(user)).push(this.#at("user", user));
    const radius = this.present.length > 300 ? 3 : this.present.length > MOST_TIED ? 4 : 5.5;
    for (const [{ colour, shape }, pixels] of groups) {
      for (const [x, y] of pixels) {
        context.beginPath();
        if (shape === "diamond") {
          const reach = 1.4 * radius;
          for (const corner of [
            [x - reach, y],
            [x, y - reach],
            [x + reach, y],
            [x, y + reach],
          ])
            context.lineTo(...corner);
          context.closePath();
        } else {
          context.arc(x, y, radius, 0, 2 * Math.PI);
        }
        this.#finish(colour, "white", 1);
      }
    }
  }

  /** A drone that serves is a full disc, another is a ring, and one that has failed is crossed out. */
  drones() {
    const { context } = this;
    this.scene.drone_colours.forEach((colour, drone) => {
      const [x, y] = this.#at("drone", drone);
      const phase = this.scene.phases[this.frame.drone_phase[drone]];
      const isServing = phase === "serving";
      context.beginPath();
      context.arc(x, y, DRONE_RADIUS, 0, 2 * Math.PI);
      this.#finish(isServing ? colour : "white", isServing ? INK : colour, isServing ? 1.5 : 2.5);
      context.font = "bold 12px system-ui, sans-serif";
      context.textAlign = "center";
      context.textBaseline = "middle";
      context.fillStyle = isServing && d3.lab(colour).l < 60 ? "white" : INK;
      context.fillText(drone, x, y + 1);
      if (phase === "failed")
        this.#line(
          [
            [x - 11, y + 11],
            [x + 11, y - 11],
          ],
          this.scene.zone_colour,
          2,
        );
      this.labels.keepClear([x, y], DRONE_RADIUS);
      if (phase && !isServing) this.labels.add(phase, [x, y], DRONE_RADIUS + 4);
    });
  }

  selection() {
    const { selection } = this.store;
    if (!selection) return;
    const pixel = this.#at(selection.kind, selection.index);
    const radius = selection.kind === "drone" ? DRONE_RADIUS + 6 : 11;
    this.context.beginPath();
    this.context.arc(...pixel, radius, 0, 2 * Math.PI);
    this.#finish("transparent", "white", 6);
    this.#finish("transparent", INK, 2.5);
    this.labels.addChosen(this.store.nameOf(selection), pixel, radius + 4);
  }

  /** Users' names, once few enough of them are in view. */
  names() {
    const inView = this.present.filter((user) => this.viewport.contains(this.#at("user", user)));
    for (const user of inView.length <= MOST_NAMED ? inView : []) {
      this.labels.keepClear(this.#at("user", user), 4);
      if (user !== this.store.chosen("user"))
        this.labels.add(this.scene.user_names[user], this.#at("user", user), 8);
    }
    if (!this.frame.recorded) this.labels.addChosen("Not recorded", [0, 20], 12);
    this.labels.paint();
  }

  #at(kind, index, frame = this.frame) {
    return this.viewport.project(placeOf(frame, { kind, index }));
  }

  #line(pixels, colour, width) {
    const { context } = this;
    context.beginPath();
    let last = [Infinity, Infinity];
    pixels.forEach((pixel, index) => {
      // Steps too small to see are slow to stroke.
      const isFar = Math.abs(pixel[0] - last[0]) + Math.abs(pixel[1] - last[1]) > 2;
      if (isFar || index === pixels.length - 1) context.lineTo(...(last = pixel));
    });
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.stroke();
  }

  #finish(fill, stroke, width) {
    Object.assign(this.context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    this.context.fill();
    this.context.stroke();
  }
}
