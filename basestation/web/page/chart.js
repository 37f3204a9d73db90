// A chart over time. A series has a name, a colour, and a `line` and `dots` of [time, value].
// The line of a `daily` one has a point at each noon, with {error, note, afterBreak} in third place.

import { fill, h, swatch } from "./dom.js";
import { dateOf, noonOf, when } from "./format.js";
import { scale, timeMarks, valueMarks } from "./scale.js";

const LEFT = 48, RIGHT = 10, TOP = 8, BOTTOM = 22;
const DAY = 86400;

const known = (points) => points.filter(([, value]) => value != null);

export function chart(title, note, decimals, onPick) {
  const svg = h("svg", { role: "img", "aria-label": title }), readout = h("small", { class: "readout" }), subtitle = h("small", {}, note);
  const cursor = h("line", { class: "cursor", y1: TOP });
  let series = [], events = [], span = {}, dotsNote, x, pointed = null;

  function draw() {
    const width = svg.clientWidth, height = svg.clientHeight, foot = height - BOTTOM;
    const points = known(series.flatMap(({ line, dots }) => [...line, ...dots]));
    x = null;
    if (!points.length) {
      svg.replaceChildren(h("text", { x: LEFT, y: height / 2 }, "Nothing to show in this span"));
      return read();
    }
    const times = span.since && span.until ? [span.since, span.until] : points.map(([time]) => time);
    x = scale(times, 0.01, 30, LEFT, width - RIGHT);
    fill(subtitle, (!isByDay() && dotsNote) || note);
    const y = scale(points.flatMap(([, value, { error } = {}]) => [value - (error ?? 0), value + (error ?? 0)]), 0.06, 10 ** -decimals, foot, TOP);
    const at = ([time, value]) => `${x.to(time).toFixed(1)} ${y.to(value).toFixed(1)}`;
    const isShown = (time) => time >= x.low && time <= x.low + x.span;
    const spots = (some) => known(some).filter(([time]) => isShown(time)).map((point) => `M${at(point)}h0`).join("");
    const bars = (line) => line.filter(([, , { error } = {}]) => error)
      .map(([time, value, { error }]) => `M${at([time, value - error])}L${at([time, value + error])}`).join("");
    const stroke = (d, colour, thickness, more) => h("path", { d, style: { stroke: colour }, "stroke-width": thickness, ...more });
    svg.replaceChildren(
      ...valueMarks(y).flatMap(([value, text]) => [
        h("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y.to(value), y2: y.to(value) }),
        h("text", { x: LEFT - 6, y: y.to(value) + 4, "text-anchor": "end" }, text),
      ]),
      ...timeMarks(x, width / 75, isByDay() ? DAY : 0).filter(([time]) => x.to(time) < width - 28).map(([time, text]) =>
        h("text", { x: x.to(time), y: height - 5, "text-anchor": "middle" }, text)),
      ...events.filter(({ time }) => isShown(time)).map(({ time, kind }) =>
        h("line", { class: `event ${kind}`, x1: x.to(time), x2: x.to(time), y1: TOP, y2: kind === "break" ? foot : TOP + 10 })),
      ...series.flatMap(({ colour, line, dots, dashed, daily }) => (daily && !isByDay() ? [
        stroke(spots(dots), colour, 5),
        stroke(joined(dots, at), colour, 1, { class: "curve", "stroke-dasharray": dashed && "5 5" }),
      ] : [
        stroke(spots(dots), colour, 3.5, { opacity: 0.3 }),
        stroke(bars(line), colour, 1.2),
        stroke(line.length < 40 ? spots(line) : "", colour, 5),
        stroke(joined(line, at), colour, 2, { class: "curve", "stroke-dasharray": dashed && "5 5" }),
      ])));
    cursor.setAttribute("y2", foot);
    read();
  }

  // Over a day or two, single frames say more than the day's figure.
  const isByDay = () => series.some(({ daily, dots }) => daily && (!dots.length || x.span > 2.1 * DAY));

  function read() {
    cursor.remove();
    if (!x || pointed == null) return fill(readout);
    const byDay = isByDay(), pointsOf = ({ daily, line, dots }) => (daily && !byDay ? dots : line);
    const time = byDay ? noonOf(dateOf(x.from(pointed))) : nearest(series.flatMap((each) => known(pointsOf(each))), x.from(pointed));
    if (time == null) return fill(readout);
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x.to(time));
    svg.append(cursor);
    fill(readout, when(time, byDay ? "date" : x.span < 7 * DAY && !series[0].daily ? "exact" : "full"), series.map((each) => {
      const [, value, { error, note: remark } = {}] = pointsOf(each).find(([moment]) => moment === time) ?? [];
      const text = value == null ? "none" : `${value.toFixed(decimals)}${error == null ? "" : ` ± ${error.toFixed(decimals)}`}`;
      return [" · ", h("span", {}, swatch(each.colour), `${each.name} ${text}`, remark && ` (${remark})`)];
    }), events.filter((event) => dateOf(event.time) === dateOf(time)).map(({ kind, text }) =>
      ` · ${kind === "break" ? "Break: " : ""}${text}`));
  }

  function point(place) {
    pointed = place;
    read();
  }

  const placeOf = (event) => event.clientX - svg.getBoundingClientRect().left;
  svg.onpointermove = svg.onpointerdown = (event) => point(placeOf(event));
  // A finger leaves as soon as it is lifted, before its reading can be read.
  svg.onpointerleave = (event) => event.pointerType === "touch" || point(null);
  svg.onclick = (event) => x && onPick?.(x.from(placeOf(event)));
  new ResizeObserver(draw).observe(svg);

  function show(next, context = {}) {
    if (context.span?.until !== span.until) pointed = null;
    [series, events, span, dotsNote] = [next, context.events ?? [], context.span ?? {}, context.dotsNote];
    draw();
  }

  const element = h("section", { class: "panel chart" }, h("h2", {}, title, " ", subtitle), svg, readout);
  return { element, show };
}

const nearest = (points, time) =>
  points.reduce((best, [moment]) => (best == null || Math.abs(moment - time) < Math.abs(best - time) ? moment : best), null);

// A missing value, a break or a long gap ends the line.
function joined(line, at) {
  const gaps = line.slice(1).map(([time], k) => time - line[k][0]).sort((a, b) => a - b);
  const longest = Math.max(5 * gaps[Math.floor(0.75 * gaps.length)], (line.at(-1)?.[0] - line[0]?.[0]) / 50);
  return line.map((point, k) => {
    const goesOn = line[k - 1]?.[1] != null && point[0] - line[k - 1][0] <= longest && !point[2]?.afterBreak;
    return point[1] == null ? "" : `${goesOn ? "L" : "M"}${at(point)}h0`;
  }).join("");
}
