// A chart's axes.

import { momentOf, when, zoneOffset } from "./format.js";

const DAY = 86400;
const TIME_STEPS = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, ...[0.5, 1, 2, 7, 14].map((n) => n * DAY)];
const MONTH = 30.44 * DAY, MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 600];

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
  const step = TIME_STEPS.find((size) => size >= least && x.span / size <= most);
  if (!step) return monthMarks(x, most);
  const style = step >= DAY ? "day" : step >= 60 ? "hour" : "second";
  // Days are marked at noon, where their figures are drawn.
  const offset = zoneOffset(x.low) + (step >= DAY ? DAY / 2 : 0);
  const isMidnight = (time) => step < DAY && (time + zoneOffset(time)) % DAY === 0;
  return multiples(x, step, offset).map((time) => [time, when(time, isMidnight(time) ? "day" : style)]);
}

// At the first of a month, counted from January 1970.
function monthMarks(x, most) {
  const step = MONTH_STEPS.find((size) => x.span / MONTH / size <= most) ?? MONTH_STEPS.at(-1);
  return multiples({ low: x.low / MONTH - 1, span: x.span / MONTH + 2 }, step)
    .map((month) => momentOf(new Date(Date.UTC(1970, month)).toISOString().slice(0, 10)))
    .filter((time) => time >= x.low && time <= x.low + x.span)
    .map((time) => [time, when(time, "month")]);
}
