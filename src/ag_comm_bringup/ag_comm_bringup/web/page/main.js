// Starts each part that this page has a place for.

import { showCommands } from "page/commands.js";
import { showComparison } from "page/comparison.js";
import { showCrowd } from "page/crowd.js";
import { showDistribution } from "page/distribution.js";
import { showDrones } from "page/drones.js";
import { showEvents } from "page/events.js";
import { showFleet } from "page/fleet.js";
import { showLearning } from "page/learning.js";
import { showMap } from "page/map.js";
import { showPlan } from "page/plan.js";
import { showRunState } from "page/run_state.js";
import { showSelection } from "page/selection.js";
import { showShortfalls } from "page/shortfalls.js";
import { Store } from "page/store.js";
import { showSummary } from "page/summary.js";
import { showTimeline } from "page/timeline.js";
import { showTrends } from "page/trends.js";
import { showUsers } from "page/users.js";

const PARTS = {
  summary: showSummary,
  stage: showMap,
  timeline: showTimeline,
  selection: showSelection,
  learning: showLearning,
  plan: showPlan,
  events: showEvents,
  shortfalls: showShortfalls,
  comparison: showComparison,
  trends: showTrends,
  distribution: showDistribution,
  users: showUsers,
  drones: showDrones,
  commands: showCommands,
  crowd: showCrowd,
  fleet: showFleet,
  state: showRunState,
};

const store = new Store(JSON.parse(document.getElementById("content").textContent));
for (const [id, show] of Object.entries(PARTS)) {
  const place = document.getElementById(id);
  if (place) show(place, store);
}
