// A line for each drone as it is now, whatever moment the map shows, with its own buttons.

import { droneButtons } from "page/commands.js";
import { element, fill, link, setText, swatch } from "page/dom.js";
import * as format from "page/format.js";
import { loadsOf, phaseOf } from "page/frames.js";

const CHECK_SIGNS = { passed: ["✓", "users"], failed: ["✖", "fault"], pending: ["…", "duty"] };

export function showFleet(section, store) {
  store.scene.drone_colours.forEach((colour, drone) => showDrone(section, store, drone, colour));
}

function showDrone(section, store, drone, colour) {
  const { is_replay: isReplay, has_autopilots: hasAutopilots } = store.content.live;
  const name = link(store.scene.drone_names[drone], () => store.select({ kind: "drone", index: drone }));
  name.prepend(swatch(colour));
  const phase = element("span", { class: "badge" });
  const readings = element("div", { class: "readings" });
  const line = element(
    "div",
    { class: "drone" },
    name,
    phase,
    ...(isReplay ? [] : droneButtons(store, drone)),
    readings,
  );
  section.append(line);
  const autopilot = hasAutopilots && new AutopilotNews(line);

  store.watch(["status", "selection"], line, () => {
    const frame = store.frames.at(-1);
    const report = store.status?.drones?.[drone];
    const isStale = hasAutopilots && (store.hasEnded || (report?.is_stale ?? true));
    const duty = frame ? phaseOf(store.scene, frame, drone) : "";
    // Outside the run's slots, only the drone itself knows what it is doing.
    const step = (store.dronesNow || !frame ? report?.step : duty) || duty || "waiting";
    setText(
      phase,
      isStale && report ? `${step}, ${store.hasEnded ? "when last heard" : "stale"}` : step,
    );
    const isBad = (isStale && !store.hasEnded) || report?.fault || step === "failed";
    const look = step.startsWith("serv") ? "good" : "warn";
    phase.className = `badge ${isBad ? "bad" : look}`;
    line.classList.toggle("stale", isStale);
    line.ariaCurrent = drone === store.chosen("drone") ? "true" : null;
    const texts = [
      ...ofFlight(store, frame, drone),
      ...(hasAutopilots ? ofAutopilot(report) : []),
    ].filter(Boolean);
    fill(readings, texts, () => texts.map((text) => element("span", {}, text)));
    if (report) autopilot.show(report);
  });
}

function ofFlight({ scene, content, dronesNow }, frame, drone) {
  const height = (dronesNow ?? frame)?.drone_height[drone];
  const isModelled = scene.has_batteries && !content.live.has_autopilots;
  return [
    Number.isFinite(height) && `${format.whole(height)} m up`,
    frame && !dronesNow && format.counted(loadsOf(frame)[drone], "user"),
    frame && isModelled && `battery ${format.percent(frame.drone_battery[drone])}`,
  ];
}

function ofAutopilot(report) {
  if (!report) return ["not heard yet"];
  const { battery, voltage, gps_fix: fix, satellites, link_age_s: age, mode, armed } = report;
  if (age === null) return ["no link to the autopilot yet"];
  return [
    `battery ${format.percent(battery)}${voltage === null ? "" : `, ${voltage.toFixed(1)} V`}`,
    `GPS ${fix || "unknown"}, ${satellites} satellites`,
    `link ${age.toFixed(1)} s old`,
    `${mode}${mode && ", "}${armed ? "armed" : "disarmed"}`,
  ];
}

/** A drone's fault, its preflight checks and its autopilot's messages. */
class AutopilotNews {
  #hasFailures = false;

  constructor(line) {
    const folded = () => element("details", { hidden: "" }, element("summary"), element("ul"));
    this.fault = line.appendChild(element("p", { class: "fault" }));
    this.checks = line.appendChild(folded());
    this.notices = line.appendChild(folded());
  }

  show({ fault, checks, notices }) {
    setText(this.fault, fault);
    this.fault.hidden = !fault;

    const count = (state) => checks.filter((check) => check.state === state).length;
    const failures = count("failed");
    const tally = `Preflight: ${count("passed")} of ${checks.length} checks passed${failures ? `, ${failures} failed` : ""}`;
    const order = ["failed", "pending", "passed"];
    const items = checks
      .toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state))
      .map(checkItem);
    this.#fold(this.checks, [tally, failures ? "fault" : ""], items);
    if (failures && !this.#hasFailures) this.checks.open = true;
    this.#hasFailures = failures > 0;

    const newestFirst = notices
      .toReversed()
      .map(({ text, is_warning: isWarning }) => [text, isWarning ? "fault" : ""]);
    const [text, look] = newestFirst[0] ?? [];
    this.#fold(this.notices, [`Autopilot: ${text}`, look], newestFirst);
  }

  /** The summary and each item are a text and a class. */
  #fold(details, [text, look], items) {
    const [summary, list] = details.children;
    details.hidden = items.length === 0;
    setText(summary, text);
    summary.className = look ?? "";
    fill(list, items, () => items.map(([each, style]) => element("li", { class: style }, each)));
  }
}

function checkItem({ name, state, detail }) {
  const [sign, look] = CHECK_SIGNS[state];
  return [`${sign} ${name}: ${detail || state}`, look];
}
