// A trial across cameras: each group's mean through time, and each region's season.

import { actions } from "./actions.js";
import { ask, whenChanged } from "./api.js";
import { chart } from "./chart.js";
import { field, fill, h, offer, options, panel, row, swatch, table } from "./dom.js";
import { downloadsPanel } from "./downloads.js";
import { colourOf, counted, dates, fixed, noonOf, station, when } from "./format.js";
import { sinceFields } from "./labels.js";
import { linkTo, remember, wanted } from "./place.js";
import { spanPicker } from "./span.js";

const MOST_GROUPS = 24;
const TURNS = ["Green-up", "Decline"].flatMap((way) => [10, 25, 50].map((share) => `${way} ${share}%`));

export function trialView() {
  const choice = (key, titles = {}) => h("select", { onchange: ({ target }) => { remember({ [key]: target.value }); reload(); } }, options(titles));
  const by = choice("by"), figure = choice("figure"), unit = choice("unit", { region: "each region", camera: "each camera" });
  const plot = h("div", { class: "tall" }), legend = h("div", { class: "row" }), means = h("div"), seasons = h("div");
  const downloads = downloadsPanel(), sheets = downloadsPanel("Labels"), { outcome, run } = actions();
  const holding = sinceFields(), file = h("input", { type: "file", accept: ".csv,text/csv", onchange: run(loadLabels) });
  const advice = h("p", { class: "faint", hidden: true },
    "To compare treatments, first give the regions a label such as treatment: under Labels on each camera's page, or from a CSV below.");
  let nodes = [], asked = 0, drawn;

  const newest = () => Math.max(0, ...nodes.map((node) => node.picture?.captured ?? 0)) || station.time;
  const picker = spanPicker(newest, reload, ["Week", "Month", "All"]);
  const query = () => ({ by: wanted().by, figure: wanted().figure, unit: wanted().unit, ...picker.span() });

  function reload() {
    load().catch(() => {});
  }

  async function load() {
    const mine = ++asked, span = picker.span(), trial = await ask("trial", query()), { groups } = trial;
    if (mine !== asked) return;
    offer(by, Object.fromEntries([...trial.labels, trial.by].map((name) => [name, name])), trial.by);
    offer(figure, Object.fromEntries(Object.entries(trial.figures).map(([key, [title]]) => [key, title])), trial.figure);
    unit.value = trial.unit;
    advice.hidden = trial.labels.some((label) => !["node", "region"].includes(label));
    const [title, decimals] = trial.figures[trial.figure], shown = groups.slice(0, MOST_GROUPS);
    if (drawn?.title !== title) drawn = { title, ...chart(title, "mean ± standard error", decimals) };
    plot.replaceChildren(drawn.element);
    drawn.element.append(legend);
    drawn.show(shown.map(seriesOf), { span });
    fill(legend, shown.map(({ value }, place) => h("span", {}, swatch(colourOf(place)), value)),
      groups.length > shown.length && h("small", {}, `and ${groups.length - shown.length} more, in the table to download`),
      !groups.length && h("small", {}, trial.figure === "canopy_cm2" ? "Areas need a scale: give one on each camera's page." : `No region has the label ${trial.by} in this span.`));
    fill(means, meansTable(shown, decimals));
    fill(seasons, seasonsTable(trial.seasons, trial.by));
    const chosen = { ...query(), by: trial.by }, figures = groups.length && groups.length <= MOST_GROUPS ? ["svg", "png"] : [];
    downloads.show([
      ...figures.map((form) => [`Figure ${form.toUpperCase()}`, `trial/figure.${form}`, chosen]),
      ["Means CSV", "trial/means.csv", chosen], ["Seasons CSV", "trial/seasons.csv", chosen],
      ["All readings", "crop.csv", span], ["All days", "crop-daily.csv", span],
    ]);
  }

  async function loadLabels() {
    const [sheet] = file.files;
    file.value = "";
    const count = await ask("labels.csv", { since: holding.since() }, "POST", sheet);
    await load();
    return `${counted(count, "row")} of labels loaded.`;
  }

  const loadIfChanged = whenChanged(load);

  async function refresh() {
    nodes = await ask("nodes");
    picker.show();
    await loadIfChanged(JSON.stringify([query(), nodes.map(({ picture, queued, labels }) => [picture, queued, labels]), Math.floor(Date.now() / 60000)]));
  }

  sheets.show([["Labels CSV", "labels.csv", {}]]);
  sheets.element.append(h("p", { class: "faint" }, "Download them, fill them in with a spreadsheet, and load the file here."),
    row(holding.elements, field("Load labels from a CSV", file)), outcome);
  document.title = "Trial · sparsefield";
  const element = h("div", { class: "stack" },
    h("div", { class: "row apart" }, h("h1", {}, "Trial"), picker.element),
    row(field("Compare by", by), field("Figure", figure), field("A replicate is", unit)), advice, plot,
    h("div", { class: "charts" }, panel("Each day", means), h("div", { class: "stack" }, downloads.element, sheets.element)),
    panel("Each region", h("small", {}, "The days on which the figure above had risen, or fallen, so much of the way. Under each is its 95% range. They need seven days with no break."), seasons));
  return { element, refresh, pause: 3000 };
}

const dayOf = (date) => when(noonOf(date), "day");

const basisOf = ({ n, estimated }) => `n = ${n}${estimated ? ", estimated" : ""}`;

const seriesOf = ({ value, days }, place) => ({
  name: value,
  colour: colourOf(place),
  daily: true,
  line: days.map((day) => [noonOf(day.date), day.mean, { error: day.standard_error, note: basisOf(day), afterBreak: day.after_break }]),
  dots: [],
});

function meansTable(groups, decimals) {
  const byDate = groups.map(({ days }) => new Map(days.map((day) => [day.date, day])));
  const dates = [...new Set(byDate.flatMap((days) => [...days.keys()]))].sort().reverse();
  const cell = (day) => day && [fixed(day.mean, decimals), day.n > 1 && ` ± ${fixed(day.standard_error, decimals)}`, h("small", {}, ` ${basisOf(day)}`)];
  return table(["Day", ...groups.map(({ value }) => value)], dates.map((date) => [when(noonOf(date), "date"), ...byDate.map((days) => cell(days.get(date)))]));
}

function seasonsTable(seasons, by) {
  const ranged = (value, range) => [value, h("br"), h("small", {}, range)], hasLabel = seasons.some(({ labels }) => by in labels);
  return table(
    ["Region", ...(hasLabel ? [by] : []), "Days", ...TURNS, "Peak growth, points a day", "Peak cover", "Peak area"],
    seasons.map(({ node, region, labels, first, last, turns, peak_growth: growth, ...peaks }) => [
      h("a", { href: linkTo(node) }, `${node} ${region}`), ...(hasLabel ? [labels[by]] : []), dates(first, last, "date"),
      ...Object.values(turns).map((turn) => (turn ? ranged(dayOf(turn.date), dates(turn.earliest, turn.latest, "day")) : "–")),
      growth ? ranged(`${fixed(growth.rate, 2)} on ${dayOf(growth.date)}`, `${fixed(growth.low, 2)} to ${fixed(growth.high, 2)}`) : "–",
      fixed(peaks.peak_cover_percent, 1, "%"), fixed(peaks.peak_canopy_cm2, 0, " cm²") ?? "–",
    ]));
}
