// Numbers and times, by the station's clock and in its time zone.

let formats, lead = 0;

// What the station says of itself.
export const station = {};

export function setStation(now) {
  const make = (options) => new Intl.DateTimeFormat(undefined, { timeZone: now.timezone, ...options });
  if (now.timezone !== station.timezone) {
    formats = {
      full: make({ dateStyle: "medium", timeStyle: "short" }),
      exact: make({ dateStyle: "medium", timeStyle: "medium" }),
      date: make({ dateStyle: "medium" }),
      month: make({ month: "short", year: "numeric" }),
      day: make({ month: "short", day: "numeric" }),
      hour: make({ timeStyle: "short" }),
      second: make({ timeStyle: "medium" }),
      zone: new Intl.DateTimeFormat("en", { timeZone: now.timezone, timeZoneName: "longOffset" }),
    };
  }
  Object.assign(station, now);
  lead = now.time - Date.now() / 1000;
}

export const when = (seconds, style = "full") => formats[style].format(seconds * 1000);

export function zoneOffset(seconds) {
  const [, sign, hours, minutes] = when(seconds, "zone").match(/([+-])(\d+):(\d+)$/) ?? [];
  return sign ? Number(`${sign}1`) * (3600 * hours + 60 * minutes) : 0;
}

// A local date and time is written 2026-06-01T14:30.
export const localOf = (seconds) => new Date(1000 * (seconds + zoneOffset(seconds))).toISOString().slice(0, 16);

export const dateOf = (seconds) => localOf(seconds).slice(0, 10);

export function momentOf(date, time = "00:00") {
  const asUtc = Date.parse(`${date}T${time}Z`) / 1000;
  return asUtc - zoneOffset(asUtc - zoneOffset(asUtc));
}

export const noonOf = (date) => momentOf(date, "12:00");

export const addDays = (date, days) => new Date(Date.parse(date) + 864e5 * days).toISOString().slice(0, 10);

export function ago(seconds) {
  const age = Math.max(0, Date.now() / 1000 + lead - seconds);
  if (age > 60 * 86400) return when(seconds, "date");
  const [unit, length] =
    [["days", 86400], ["h", 3600], ["min", 60]].find(([, size]) => age >= 2 * size) ?? ["s", 1];
  return `${Math.floor(age / length)} ${unit} ago`;
}

export const fixed = (value, decimals, unit = "") =>
  value == null ? null : `${value.toFixed(decimals)}${unit}`;

export const percent = (share, decimals = 0) => fixed(share == null ? null : 100 * share, decimals, "%");

// "3 Jun – 5 Jun", or one date if both are the same.
export const dates = (first, last, style) => formats[style].formatRange(1000 * noonOf(first), 1000 * noonOf(last));

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(count) {
  if (count < 1e4) return `${count} B`;
  return count < 1e7 ? fixed(count / 1e3, 0, " kB") : fixed(count / 1e6, 0, " MB");
}

export const colourOf = (place) => `var(--series-${place % 8})`;

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}
