// Numbers as text. One that is unknown becomes a dash.

const known = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");

export const whole = known((value) => d3.format(",")(Math.round(value) || 0));
export const number = known((value) => d3.format(Math.abs(value) < 1000 ? ".3~r" : ",.0f")(value));
export const percent = known(d3.format(".0%"));
export const metres = known((value) =>
  value < 1000 ? `${whole(value)} m` : `${number(value / 1000)} km`,
);

export const rate = known((bps) => {
  const rounded = Number(bps.toPrecision(3));
  if (rounded >= 1e6) return `${number(rounded / 1e6)} Mbit/s`;
  return rounded >= 1e3 ? `${number(rounded / 1e3)} kbit/s` : `${whole(bps)} bit/s`;
});

export const duration = known((seconds) => {
  if (seconds < 60) return `${number(seconds)} s`;
  const all = Math.round(seconds);
  const parts = [
    [Math.floor(all / 3600), "h"],
    [Math.floor(all / 60) % 60, "min"],
    [all < 3600 ? all % 60 : 0, "s"],
  ];
  return parts
    .filter(([amount]) => amount)
    .map((part) => part.join(" "))
    .join(" ");
});

/** A moment of the run, as in 3:20 or 1:03:20. */
export function clock(seconds) {
  const all = Math.floor(seconds + 1e-6);
  const twoDigits = d3.format("02");
  const minutes = Math.floor(all / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}`;
  return `${start}:${twoDigits(all % 60)}`;
}

/** The same to a tenth of a second, so that each slot has its own. */
export function exactClock(seconds) {
  return `${clock(seconds)}.${Math.floor(seconds * 10 + 1e-5) % 10}`;
}

export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function place([x, y]) {
  if (Number.isNaN(x)) return "–";
  return `${whole(Math.abs(x))} m ${x < 0 ? "west" : "east"}, ${whole(Math.abs(y))} m ${y < 0 ? "south" : "north"}`;
}

export function shortened(name, most) {
  const letters = [...name];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
}
