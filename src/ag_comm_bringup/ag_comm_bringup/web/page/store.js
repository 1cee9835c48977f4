// What all parts of the page share: the content, the moment on show, and who is chosen.

import { emptyFrame, unpackFrames } from "page/frames.js";

const NOTHING_YET = {
  story: [],
  remarks: [],
  figures: [],
  events: [],
  scorecard: [],
  users: [],
  drones: [],
  baselines: [],
  coverage: [],
};
// These come many times a second, so a part that is scrolled out of sight waits with them.
const FREQUENT = ["time", "content"];

export class Store {
  #watchers = [];
  #isScheduled = false;

  constructor(content) {
    this.content = { ...NOTHING_YET, ...content };
    this.scene = content.scene;
    this.frames = content.frames ? unpackFrames(content.frames) : [];
    // A report opens where service ended, with the whole flight behind it.
    const lastServed = this.frames.findLastIndex((frame) => frame.total > 0);
    this.index = lastServed >= 0 ? lastServed : this.frames.length - 1;
    this.selection = null; // {kind: "user" or "drone", index}
    this.view = { colouring: this.scene.required_bps ? "rate" : "drone" };

    // Only the live console uses these.
    this.isFollowing = Boolean(content.live);
    this.status = null;
    this.heardAt = 0; // when that came, by performance.now()
    this.hasEnded = false;
    this.dronesNow = null; // where real drones are, before the first slot and after the last
    this.takePlace = null; // is given the next place that is clicked on the map
  }

  get frame() {
    const frame = this.frames[this.index] ?? emptyFrame(this.scene);
    return this.isFollowing && this.dronesNow ? { ...frame, ...this.dronesNow } : frame;
  }

  get seconds() {
    return this.frames.map((frame) => frame.seconds);
  }

  get lastSecond() {
    return this.frames.at(-1)?.seconds ?? 0;
  }

  nameOf({ kind, index }) {
    return this.scene[`${kind}_names`][index];
  }

  /** The index of the chosen user or drone, or -1 if the other kind or nobody is chosen. */
  chosen(kind) {
    return this.selection?.kind === kind ? this.selection.index : -1;
  }

  select(selection) {
    this.selection = selection;
    this.changed("selection");
  }

  showFrame(index) {
    this.index = index;
    this.isFollowing = false;
    this.changed("time");
  }

  /** Show the first frame at or after a moment, in which what happened then can be seen. */
  showMoment(seconds) {
    this.showFrame(Math.min(d3.bisectLeft(this.seconds, seconds), this.frames.length - 1));
  }

  setView(changes) {
    Object.assign(this.view, changes);
    this.changed("view");
  }

  /** Call `draw` now, and again before the next paint whenever one of `topics` has changed. */
  watch(topics, place, draw) {
    const watcher = { topics, draw, isDue: false, isUrgent: false, isInSight: true };
    this.#watchers.push(watcher);
    new IntersectionObserver((entries) => {
      watcher.isInSight = entries.at(-1).isIntersecting;
      this.#schedule();
    }).observe(place);
    draw();
  }

  changed(topic) {
    for (const watcher of this.#watchers.filter(({ topics }) => topics.includes(topic))) {
      watcher.isDue = true;
      watcher.isUrgent ||= !FREQUENT.includes(topic);
    }
    this.#schedule();
  }

  #schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      for (const watcher of this.#watchers) {
        if (watcher.isDue && (watcher.isInSight || watcher.isUrgent)) {
          watcher.isDue = false;
          watcher.isUrgent = false;
          watcher.draw();
        }
      }
    });
  }
}
