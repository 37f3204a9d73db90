// Choosing a span of time. The address holds its first and last day and its hour, or else its
// length alone, and then it ends with the newest result.

import { button, field, h, options, row } from "./dom.js";
import { addDays, dateOf, localOf, momentOf } from "./format.js";
import { remember, wanted } from "./place.js";

const DAYS = { Hour: 1, Day: 1, Week: 7, Month: 30, All: null };
const HOURS = Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`);

const isDate = (text) => /^(19[7-9]|2\d\d)\d-/.test(text) && !Number.isNaN(Date.parse(`${text}T00:00Z`));

// `newest()` is the time of the newest result.
export function spanPicker(newest, changed, lengths = Object.keys(DAYS)) {
  const dates = ["from", "to"].map((end) => h("input", { type: "date", onchange: ({ target }) => pick(end, target.value) }));
  const hours = h("select", { onchange: () => choose({ ...read(), hour: hours.value }) },
    options(Object.fromEntries(HOURS.map((hour) => [hour, hour]))));
  const buttons = lengths.map((title) => button(title, () => setLength(title)));
  const steps = [button("‹", () => step(-1), "Previous"), button("›", () => step(1), "Next")];
  const latest = button("Latest", () => choose({ last: lengthOf(read()) ?? "All" }));
  const [toField, hourField] = [field("To", dates[1]), field("Hour of the day", hours)];

  function read() {
    const { from, to, hour, last } = wanted();
    if (DAYS[last]) return { ...ending(last, newest()), last };
    const ends = { from: isDate(from) ? from : null, to: isDate(to) ? to : null };
    return ends.from && HOURS.includes(hour) ? { from: ends.from, to: ends.from, hour } : ends;
  }

  function ending(length, time) {
    const to = dateOf(time);
    return { from: addDays(to, 1 - DAYS[length]), to, hour: length === "Hour" ? `${localOf(time).slice(11, 13)}:00` : null };
  }

  const daysOf = ({ from, to }) => from && to && 1 + (Date.parse(to) - Date.parse(from)) / 864e5;
  const lengthOf = (span) =>
    span.hour ? "Hour" : !span.from && !span.to ? "All" : ["Day", "Week", "Month"].find((title) => DAYS[title] === daysOf(span));

  function choose({ from, to, hour, last }) {
    remember({ from, to, hour, last: last === "All" ? null : last, at: null });
    show();
    changed();
  }

  // It stays with the picture that is shown, or else with the span's end.
  function setLength(title) {
    const { to, hour, last } = read(), at = Number(wanted().at) || null;
    if (title === "All" || (!at && (last || !to))) return choose({ last: title });
    choose(ending(title, at ?? momentOf(to, hour ?? "12:00")));
  }

  // A new first day moves the whole span. A new last day changes its length.
  function pick(end, date) {
    if (date && !isDate(date)) return;
    const span = { ...read(), last: null }, days = daysOf(span);
    if (end === "from") return choose({ ...span, from: date, to: date && days ? addDays(date, days - 1) : span.to < date ? date : span.to });
    choose({ from: date && span.from > date ? date : span.from, to: date });
  }

  function step(sign) {
    const span = read(), days = sign * daysOf(span);
    if (!span.hour) return choose({ from: addDays(span.from, days), to: addDays(span.to, days) });
    const place = HOURS.indexOf(span.hour) + sign, from = addDays(span.from, Math.floor(place / 24));
    choose({ from, to: from, hour: HOURS.at(place % 24) });
  }

  function show() {
    const span = read();
    [span.from, span.to].forEach((date, k) => { if (document.activeElement !== dates[k]) dates[k].value = date ?? ""; });
    if (span.hour) hours.value = span.hour;
    [toField.hidden, hourField.hidden] = [Boolean(span.hour), !span.hour];
    latest.hidden = Boolean(span.last) || lengthOf(span) === "All";
    for (const each of steps) each.disabled = !daysOf(span);
    for (const each of buttons) each.ariaPressed = each.textContent === lengthOf(span);
  }

  // As the API takes it.
  function span() {
    const { from, to, hour, last } = read();
    if (last === "Hour") return { since: Math.max(0, newest() - 3600) };
    const since = from ? Math.max(0, momentOf(from, hour ?? "00:00")) : null;
    const end = hour ? since + 3600 : to && momentOf(addDays(to, 1));
    return { since, until: end ? end - 0.001 : null };
  }

  const element = h("div", { class: "row span" }, row(buttons), row(steps[0], field("From", dates[0]), toField, hourField, steps[1], latest));
  return { element, show, span };
}
