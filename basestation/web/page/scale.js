// A chart's axes.

import { when, zoneOffset } from "./format.js";

const DAY = 86400;
const TIME_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, ...[0.5, 1, 2, 7, 14, 30, 61, 91, 183, 365].map((n) => n * DAY)];

export function scale(values, margin, least, start, end) {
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

function multiples({ low, span }, step, offset = 0) {
  const first = Math.ceil((low + offset) / step), last = Math.floor((low + span + offset) / step);
  return Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step - offset);
}

export function valueMarks(y) {
  const power = Math.floor(Math.log10(y.span / 5));
  const step = [1, 2, 5, 10].map((n) => n * 10 ** power).find((size) => y.span / size <= 5);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  return multiples(y, step).map((value) => [value, (value + 0).toFixed(decimals)]);
}

export function timeMarks(x, most, least = 0) {
  const step = TIME_STEPS.find((size) => size >= least && x.span / size <= most) ?? x.span / 2;
  const style = step >= DAY ? "day" : step >= 60 ? "hour" : "second";
  // Days are marked at noon, where their figures are drawn.
  const offset = zoneOffset(x.low) + (step >= DAY ? DAY / 2 : 0);
  const isMidnight = (time) => step < DAY && (time + zoneOffset(time)) % DAY === 0;
  return multiples(x, step, offset).map((time) => [time, when(time, isMidnight(time) ? "day" : style)]);
}
