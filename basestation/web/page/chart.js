// A chart over time. A series has a name, a colour, a `line` and `dots` of [time, value].

import { fill, h } from "./dom.js";
import { when, zoneOffset } from "./format.js";

const HEIGHT = 200, LEFT = 44, RIGHT = 10, TOP = 8, BOTTOM = 22;
const DAY = 86400;
const TIME_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, ...[0.5, 1, 2, 7, 14, 30, 61, 91, 183, 365].map((n) => n * DAY)];

export function chart(title, note, decimals, onPick) {
  const svg = h("svg", { role: "img", "aria-label": title }), readout = h("small");
  const cursor = h("line", { class: "cursor", y1: TOP, y2: HEIGHT - BOTTOM });
  let series = [], x;

  function draw() {
    const width = svg.clientWidth;
    const points = series.flatMap(({ line, dots }) => [...line, ...dots]).filter(([, value]) => value != null);
    x = null;
    if (!points.length) return svg.replaceChildren(h("text", { x: LEFT, y: HEIGHT / 2 }, "Nothing to show yet"));
    x = scale(points.map(([time]) => time), 0, 30, LEFT, width - RIGHT);
    const y = scale(points.map(([, value]) => value), 0.06, 10 ** -decimals, HEIGHT - BOTTOM, TOP);
    const at = ([time, value]) => `${x.to(time).toFixed(1)} ${y.to(value).toFixed(1)}`;
    const spots = (some) => some.filter(([, value]) => value != null).map((point) => `M${at(point)}h0`).join("");
    svg.replaceChildren(
      ...valueMarks(y).flatMap(([value, text]) => [
        h("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y.to(value), y2: y.to(value) }),
        h("text", { x: LEFT - 6, y: y.to(value) + 4, "text-anchor": "end" }, text),
      ]),
      ...timeMarks(x, width / 75).filter(([time]) => x.to(time) < width - 22).map(([time, text]) =>
        h("text", { x: x.to(time), y: HEIGHT - 5, "text-anchor": "middle" }, text)),
      ...series.flatMap(({ colour, line, dots, dashed }) => [
        h("path", { d: spots(dots), stroke: colour, "stroke-width": 3.5, opacity: 0.3 }),
        h("path", { d: line.length < 40 ? spots(line) : "", stroke: colour, "stroke-width": 5 }),
        h("path", { class: "curve", d: joined(line, at), stroke: colour, "stroke-width": 2, "stroke-dasharray": dashed && "5 5" }),
      ]));
  }

  const timeAt = (event) => x.from(event.clientX - svg.getBoundingClientRect().left);

  svg.onpointermove = svg.onpointerdown = (event) => {
    if (!x) return;
    const time = timeAt(event), nearest = series.map(({ name, colour, line, dots }) => {
      const known = (line.length > 2 || !dots.length ? line : dots).filter(([, value]) => value != null);
      return { name, colour, point: known.sort((a, b) => Math.abs(a[0] - time) - Math.abs(b[0] - time))[0] };
    }).filter(({ point }) => point);
    const shown = nearest[0].point[0];
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x.to(shown));
    svg.append(cursor);
    fill(readout, when(shown), nearest.map(({ name, colour, point }) =>
      h("span", { style: { color: colour } }, ` · ${name} ${point[1].toFixed(decimals)}`)));
  };
  svg.onclick = (event) => x && onPick?.(timeAt(event));
  new ResizeObserver(draw).observe(svg);

  const element = h("section", { class: "panel chart" }, h("h2", {}, title, " ", h("small", {}, note)), svg, readout);
  return { element, show(next) { series = next; draw(); } };
}

function scale(values, margin, least, start, end) {
  const lowest = values.reduce((a, b) => Math.min(a, b)), highest = values.reduce((a, b) => Math.max(a, b));
  const room = Math.max(margin * (highest - lowest), least);
  const low = lowest - room, span = highest + room - low;
  return {
    low,
    span,
    to: (value) => start + ((value - low) / span) * (end - start),
    from: (place) => low + ((place - start) / (end - start)) * span,
  };
}

// A missing value or a long gap breaks the line.
function joined(line, at) {
  const gaps = line.slice(1).map(([time], k) => time - line[k][0]).sort((a, b) => a - b);
  const longest = Math.max(5 * gaps[Math.floor(0.75 * gaps.length)], (line.at(-1)?.[0] - line[0]?.[0]) / 50);
  return line.map((point, k) => {
    const goesOn = line[k - 1]?.[1] != null && point[0] - line[k - 1][0] <= longest;
    return point[1] == null ? "" : `${goesOn ? "L" : "M"}${at(point)}h0`;
  }).join("");
}

function multiples({ low, span }, step, offset = 0) {
  const first = Math.ceil((low + offset) / step), last = Math.floor((low + span + offset) / step);
  return Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step - offset);
}

function valueMarks(y) {
  const power = Math.floor(Math.log10(y.span / 5));
  const step = [1, 2, 5, 10].map((n) => n * 10 ** power).find((size) => y.span / size <= 5);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  return multiples(y, step).map((value) => [value, (value + 0).toFixed(decimals)]);
}

function timeMarks(x, most) {
  const step = TIME_STEPS.find((size) => x.span / size <= most) ?? x.span / 2;
  const style = step >= DAY ? "day" : step >= 60 ? "hour" : "second";
  // Days are marked at noon, where their figures are drawn.
  const offset = zoneOffset(x.low) + (step >= DAY ? DAY / 2 : 0);
  const isMidnight = (time) => step < DAY && (time + zoneOffset(time)) % DAY === 0;
  return multiples(x, step, offset).map((time) => [time, when(time, isMidnight(time) ? "day" : style)]);
}
