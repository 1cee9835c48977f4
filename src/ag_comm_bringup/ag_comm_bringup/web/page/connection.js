// The live console's link to its run. The page asks for what it lacks, so the run never waits for it.

import { unpackFrames } from "page/frames.js";

const POLL_MS = 150;
const ACCOUNT_EVERY_MS = 1000;
const COVERAGE_EVERY_MS = 1500;
const RETRY_MS = 1000;
const GIVE_UP_MS = 15000; // on one request

const token = new URLSearchParams(location.search).get("token");
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

async function request(path, query, options = {}) {
  const address = `${path}?${new URLSearchParams({ ...query, token })}`;
  const response = await fetch(address, { signal: AbortSignal.timeout(GIVE_UP_MS), ...options });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Call one of the run's services. The answer is {success, message}. */
export async function sendCommand(service, fields) {
  try {
    return await request(
      "command",
      {},
      { method: "POST", body: JSON.stringify({ service, ...fields }) },
    );
  } catch (error) {
    return {
      success: false,
      message: error.name === "Error" ? error.message : "the run cannot be reached",
    };
  }
}

export async function followRun(store) {
  let series = "";
  let accountAt = -Infinity;
  followCoverage(store);
  while (!store.hasEnded) {
    const account = performance.now() - accountAt > ACCOUNT_EVERY_MS;
    const frames = Math.max(store.frames.length - 1, 0); // the last gives way to newer slots
    const update = await request("update", { series, frames, account }).catch(() => null);
    if (update) {
      series = update.series ?? series;
      if (update.account) accountAt = performance.now();
      apply(store, update);
    }
    await sleep(update ? POLL_MS : RETRY_MS);
  }
}

function apply(store, { status, is_last: isLast, first, frames, account }) {
  const shownS = store.frame.seconds;
  if (frames) store.frames = [...store.frames.slice(0, first), ...unpackFrames(frames)];
  const newest = store.frames.length - 1;
  store.index = store.isFollowing ? newest : Math.min(d3.bisectLeft(store.seconds, shownS), newest);
  store.status = status;
  store.heardAt = performance.now();
  store.hasEnded = isLast;
  store.dronesNow = status.drones && status.state !== "playing" ? placesOf(status.drones) : null;
  store.changed("time");
  store.changed("status");
  if (account) {
    Object.assign(store.content, account);
    store.changed("content");
  }
}

function placesOf(drones) {
  const places = drones.map((drone) => drone?.place ?? [NaN, NaN, NaN]);
  return {
    drone_xy: places.flatMap(([x, y]) => [x, y]),
    drone_height: places.map((place) => place[2]),
  };
}

async function followCoverage(store) {
  while (!store.hasEnded) {
    const { seconds } = store.frame;
    const isWanted =
      store.view.coverage && store.frames.length && store.content.coverage[0]?.at_s !== seconds;
    const layer = isWanted && (await request("coverage", { seconds }).catch(() => null));
    if (layer) {
      store.content.coverage = [layer];
      store.changed("view");
    }
    await sleep(isWanted ? COVERAGE_EVERY_MS : POLL_MS);
  }
}
