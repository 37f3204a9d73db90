// Numbers and times, by the station's clock and in its time zone.

let formats, lead = 0;

// How the station declares its crop measurements.
export const measurements = { charts: [], card: [] };

export function setStation({ time, timezone, charts, card }) {
  Object.assign(measurements, { charts, card });
  lead = time - Date.now() / 1000;
  const make = (options) => new Intl.DateTimeFormat(undefined, { timeZone: timezone, ...options });
  formats ??= {
    full: make({ dateStyle: "medium", timeStyle: "short" }),
    date: make({ dateStyle: "medium" }),
    day: make({ month: "short", day: "numeric" }),
    hour: make({ timeStyle: "short" }),
    second: make({ timeStyle: "medium" }),
    zone: new Intl.DateTimeFormat("en", { timeZone: timezone, timeZoneName: "longOffset" }),
  };
}

export const when = (seconds, style = "full") => formats[style].format(seconds * 1000);

export function zoneOffset(seconds) {
  const [, sign, hours, minutes] = when(seconds, "zone").match(/([+-])(\d+):(\d+)$/) ?? [];
  return sign ? Number(`${sign}1`) * (3600 * hours + 60 * minutes) : 0;
}

export function noonOf(date) {
  const noon = Date.parse(`${date}T12:00Z`) / 1000;
  return noon - zoneOffset(noon);
}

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

export function bytes(count) {
  if (count < 1e4) return `${count} B`;
  return count < 1e7 ? fixed(count / 1e3, 0, " kB") : fixed(count / 1e6, 0, " MB");
}

export const errorOf = (picture) => `±${picture.error.toFixed(0)}/255`;
