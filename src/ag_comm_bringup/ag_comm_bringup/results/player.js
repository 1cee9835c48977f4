// Animates `flight` on the map.
const [canvas, scrubber, button, readout] =
  ["map", "scrubber", "play", "readout"].map((id) => document.getElementById(id));
const pen = canvas.getContext("2d");
const lastFrame = flight.seconds.length - 1;
const PLAY_MS = 12000;
let playing = null;

const pixel = ([x, y]) => [(0.5 + x / flight.size) * canvas.width, (0.5 - y / flight.size) * canvas.height];

function line(points, colour, width, opacity = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity, lineJoin: "round" });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...pixel(point)));
  pen.stroke();
  pen.globalAlpha = 1;
}

function disc(point, colour, radius) {
  Object.assign(pen, { fillStyle: colour, strokeStyle: "white", lineWidth: radius / 5 });
  pen.beginPath();
  pen.arc(...pixel(point), radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

function label(text, point, colour) {
  Object.assign(pen, { fillStyle: colour, font: "bold 22px system-ui", textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, ...pixel(point));
}

function name(text, point) {
  const [x, y] = pixel(point);
  const side = point[0] > 0 ? -1 : 1; // toward the middle, so that it stays on the map
  Object.assign(pen, { fillStyle: "#1c2430", strokeStyle: "white", lineWidth: 4, font: "18px system-ui" });
  pen.textAlign = side > 0 ? "left" : "right";
  pen.strokeText(text, x + 14 * side, y);
  pen.fillText(text, x + 14 * side, y);
}

function draw(frame) {
  const uavs = flight.uavs[frame];
  const tenth = flight.size / 10;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  line([[-4.6 * tenth, -4.7 * tenth], [-3.6 * tenth, -4.7 * tenth]], "#5b6675", 4);
  label(`${tenth} m`, [-4.1 * tenth, -4.5 * tenth], "#5b6675");
  flight.users[frame].forEach((user, index) => {
    const uav = flight.access[frame][index];
    if (uav >= 0) line([user, uavs[uav]], flight.colours[uav], 1.5, 0.35);
    disc(user, flight.colours[uav] ?? flight.unserved, flight.users[0].length > 50 ? 6 : 10);
  });
  flight.names.forEach((text, index) => name(text, flight.users[frame][index]));
  uavs.forEach((uav, index) => {
    line(flight.uavs.slice(0, frame + 1).map((past) => past[index]), flight.colours[index], 5);
    disc(uav, flight.flying[frame][index] ? flight.colours[index] : flight.unserved, 20);
    label(index, uav, "white");
  });
  scrubber.value = frame;
  const service = `${flight.total[frame].toFixed(2)} Mbit/s in all, ` +
    `Jain ${flight.jain[frame].toFixed(3)}, ${flight.fair[frame].toFixed(2)} Mbit/s fair`;
  const nothing = flight.recorded[frame] ? "no service" : "not recorded";
  readout.value = `${flight.seconds[frame].toFixed(1)} s: ${flight.jain[frame] ? service : nothing}`;
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  button.textContent = "Play";
}

function play() {
  const from = Number(scrubber.value) % Math.max(lastFrame, 1);
  const began = performance.now();
  button.textContent = "Pause";
  (function step() {
    const frame = Math.min(lastFrame, from + Math.floor((performance.now() - began) / PLAY_MS * (lastFrame + 1)));
    draw(frame);
    if (frame < lastFrame) playing = requestAnimationFrame(step);
    else pause();
  })();
}

scrubber.max = lastFrame;
scrubber.oninput = () => { pause(); draw(Number(scrubber.value)); };
button.onclick = () => (playing ? pause() : play());
if (matchMedia("(prefers-reduced-motion: reduce)").matches) draw(lastFrame);
else play();
