// Painting a tomogram. Its colours run from dark to light, so they read in grey too.

import { fill, h } from "./dom.js";

const STOPS = [[38, 20, 80], [52, 84, 140], [34, 146, 140], [110, 202, 96], [250, 232, 60]];

// With the electrodes' numbers round it, and a colour bar: of water content, if the sensor holds soil.
export function tomogramFigure() {
  const canvas = h("canvas", { role: "img", "aria-label": "Tomogram", width: 1, height: 1 });
  const numbers = h("div", { class: "numbers" }), marks = h("div", { class: "marks" });
  const bar = h("div", { class: "bar", style: { background: `linear-gradient(to top, ${STOPS.map((stop) => `rgb(${stop})`)})` } });
  const element = h("div", { class: "tomogram", hidden: true }, h("div", { class: "section" }, canvas, numbers), bar, marks);

  function show(tomogram) {
    element.hidden = !tomogram;
    if (!tomogram) return;
    paint(canvas, tomogram);
    const { water, shape, angles, state } = tomogram, [low, high] = rangeOf(tomogram);
    fill(marks, [1, 0.75, 0.5, 0.25, 0].map((share) => low + share * (high - low)).map((value) =>
      h("span", {}, water ? `${(100 * value).toFixed(0)}%` : value.toPrecision(3))));
    fill(numbers, angles.map((angle, k) => {
      const [x, y] = onOutline(shape, angle), faulty = [...state.dead, ...state.stuck].includes(k + 1);
      return h("span", { class: faulty && "bad", style: { left: `${50 + 50 * x}%`, top: `${50 - 50 * y}%` } }, k + 1);
    }));
  }

  return { element, show };
}

// On a square, a degree is 1/360 of the perimeter.
function onOutline(shape, degrees) {
  const round = [Math.cos, Math.sin].map((part) => part((degrees * Math.PI) / 180));
  return shape === "round" ? round : round.map((value) => Math.max(-1, Math.min(1, (4 / Math.PI) * Math.asin(value))));
}

const rangeOf = ({ water_range, low, high }) => water_range ?? [low, high];

export function paint(canvas, tomogram) {
  const values = tomogram.water ?? tomogram.permittivity, [low, high] = rangeOf(tomogram);
  canvas.width = canvas.height = values.length;
  const pixels = values.flat().flatMap((value) =>
    value == null ? [0, 0, 0, 0] : [...colourOf((value - low) / (high - low || 1)), 255]);
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels), canvas.width), 0, 0);
}

function colourOf(share) {
  const place = Math.min(1, Math.max(0, share)) * (STOPS.length - 1);
  const below = Math.min(STOPS.length - 2, Math.floor(place));
  return STOPS[below].map((level, k) => level + (place - below) * (STOPS[below + 1][k] - level));
}
