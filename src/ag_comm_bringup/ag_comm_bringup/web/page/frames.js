// Frames, which are the slots that the page draws. frames.py packs them.

const ARRAY_TYPES = { Float32: Float32Array, Int16: Int16Array, Uint8: Uint8Array };

export function unpackArrays(packed) {
  return Object.fromEntries(Object.entries(packed).map(([name, array]) => [name, unpack(array)]));
}

function unpack({ type, base64 }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new ARRAY_TYPES[type](bytes.buffer);
}

/** A frame's `user_` and `drone_` fields are arrays, and the others are numbers. */
export function unpackFrames({ seconds, arrays }) {
  const fields = Object.entries(unpackArrays(arrays));
  return seconds.map((second, index) => {
    const frame = { seconds: second };
    for (const [name, array] of fields) {
      const width = array.length / seconds.length;
      const isArray = /^(user|drone)_/.test(name);
      frame[name] = isArray ? array.subarray(index * width, (index + 1) * width) : array[index];
    }
    return frame;
  });
}

/** What there is to draw before the first slot: nobody. */
export function emptyFrame(scene) {
  const unknown = (count) => new Float32Array(count).fill(NaN);
  const users = scene.user_names.length;
  const drones = scene.drone_colours.length;
  return {
    seconds: 0,
    recorded: 1,
    user_xy: unknown(2 * users),
    user_rate: unknown(users),
    user_drone: new Int16Array(users).fill(-1),
    drone_xy: unknown(2 * drones),
    drone_height: unknown(drones),
    drone_phase: unknown(drones),
  };
}

export function placeOf(frame, { kind, index }) {
  const xy = frame[`${kind}_xy`];
  return [xy[2 * index], xy[2 * index + 1]];
}

export function isPresent(frame, user) {
  return !Number.isNaN(frame.user_rate[user]);
}

export function presentUsers(frame) {
  return d3.range(frame.user_rate.length).filter((user) => isPresent(frame, user));
}

/** How many users each drone serves. */
export function loadsOf(frame) {
  if (!frame.loads) {
    frame.loads = new Array(frame.drone_height.length).fill(0);
    for (const drone of frame.user_drone) if (drone >= 0) frame.loads[drone]++;
  }
  return frame.loads;
}

export function droneName(scene, drone) {
  return scene.drone_names[drone] ?? "none";
}

export function phaseOf(scene, frame, drone) {
  const phase = scene.phases[frame.drone_phase[drone]] ?? "";
  return frame.drone_held?.[drone] && phase !== "failed" ? `${phase}, holding` : phase;
}

/** The stretches of time over which `valueOf` a frame stays the same: {start, end, value}. */
export function stretches(frames, slotSeconds, valueOf) {
  const found = [];
  frames.forEach((frame, index) => {
    const value = valueOf(frame);
    const end = frames[index + 1]?.seconds ?? frame.seconds + slotSeconds;
    if (found.length && found.at(-1).value === value) found.at(-1).end = end;
    else found.push({ start: frame.seconds, end, value });
  });
  return found;
}
