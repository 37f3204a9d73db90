// A camera: time-lapse, regions, curves, notes and downloads.

import { ask, ofNode, whenChanged } from "./api.js";
import { chart } from "./chart.js";
import { closeUpsPanel } from "./closeups.js";
import { fill, h, panel } from "./dom.js";
import { downloadsPanel } from "./downloads.js";
import { noonOf, station } from "./format.js";
import { notesPanel } from "./notes.js";
import { player } from "./player.js";
import { regionsPanel } from "./regions.js";
import { settingsPanel } from "./settings.js";
import { teachingPanel } from "./teaching.js";

export function cameraView(name, now) {
  // What fails here is tried again, and reported, by the next refresh.
  const soon = (action) => () => action().catch(() => { failures++; });
  const timeLapse = player(name, soon(() => load()));
  const regions = regionsPanel(name, timeLapse, soon(drawCurves)), notes = notesPanel(name, timeLapse, soon(() => load()));
  const extras = [closeUpsPanel(name, timeLapse), teachingPanel(name, timeLapse)], downloads = downloadsPanel();
  const settings = settingsPanel(name);
  const charts = station.charts.map(({ title, note, decimals }) => chart(title, note, decimals, timeLapse.seek));
  const doubts = h("div", { class: "faint", hidden: true });
  let span = {}, asked = 0, drawn = 0, failures = 0;

  async function drawCurves() {
    const mine = ++drawn, shown = span;
    const chosen = regions.chosen().flatMap(({ series, colour }) => series.map((each) => ({ ...each, colour, isAlone: series.length === 1 })));
    const curves = await Promise.all(chosen.map(({ name: region, measured_on }) => ask(ofNode(name, "curve"), { region, measured_on, ...shown })));
    if (mine !== drawn) return;
    const exact = (k) => curves.find((_, other) => other !== k && chosen[other].key === chosen[k].key);
    fill(doubts, curves.map((curve, k) => curve.cover_doubt != null && unreplaced(curve, exact(k), "cover_percent").length > 0 && h("p", {},
      `The dashed cover of ${chosen[k].name} is estimated from reconstructions, and may be off by ${Math.ceil(curve.cover_doubt)} points.`)));
    const events = [...new Map(curves.flatMap((curve) => curve.events).map((event) => [JSON.stringify(event), event])).values()];
    doubts.hidden = !doubts.hasChildNodes();
    station.charts.forEach((figure, place) =>
      charts[place].show(curves.map((curve, k) => seriesOf(chosen[k], curve, figure, exact(k))), { events, span: shown, dotsNote: figure.each_note }));
  }

  async function load(next = span) {
    const mine = ++asked;
    span = next;
    const [pictures] = await Promise.all([ask(ofNode(name, "pictures"), { ...span, dark: timeLapse.wantsDark() }), drawCurves()]);
    if (mine !== asked) return;
    timeLapse.show(pictures, span);
    downloads.show([
      ["Readings CSV", "crop.csv", { node: name, ...span }],
      ["Daily CSV", "crop-daily.csv", { node: name, ...span }],
      ["Pictures", ofNode(name, "pictures.zip"), span],
      ...pictures.some(({ flags }) => !flags.includes("dark")) ? [["Video", ofNode(name, "timelapse.mp4"), span]] : [],
    ]);
  }

  const loadIfChanged = whenChanged(load);

  async function refresh(node, next) {
    span = next;
    await Promise.all([regions.load(), notes.load(), ...[...extras, settings].map((each) => each.refresh(node))]);
    await loadIfChanged(JSON.stringify([node.picture, node.frames, node.queued, span, regions.state(), notes.state(), failures]));
    timeLapse.redraw();
  }

  const element = h("div", { class: "columns" },
    h("div", { class: "stack" }, panel(null, timeLapse.element), regions.element, extras.map((each) => each.element)),
    h("div", { class: "stack" },
      doubts,
      h("div", { class: "charts" }, charts.map((each) => each.element)),
      !station.has_location && h("small", {}, "Outdoors, put latitude and longitude in the station's settings. The 90th percentiles then leave out a low sun, as PhenoCam's do."),
      h("div", { class: "charts" }, h("div", { class: "stack" }, notes.element, downloads.element, now), settings.element)));
  return { element, load, refresh, regions: regions.all, close: timeLapse.stop };
}

// The days of an estimate for which originals have not given this figure.
const unreplaced = (curve, exact, figure) => {
  const dates = new Set(exact?.days.filter((day) => day[figure] != null).map((day) => day.date));
  return curve.days.filter((day) => day[figure] != null && !dates.has(day.date));
};

function seriesOf({ name, colour, measured_on, isAlone }, curve, { daily, each }, exact) {
  const isEstimate = measured_on !== "original", replaced = new Set(isEstimate && each ? exact?.time.filter((_, k) => exact[each][k] != null) : []);
  return {
    name: isEstimate && !isAlone ? `${name}, estimated` : name,
    colour,
    dashed: isEstimate,
    daily: true,
    line: (isEstimate && exact ? unreplaced(curve, exact, daily) : curve.days).map((day) => [noonOf(day.date), day[daily], {
      afterBreak: Boolean(day.break_cause),
      note: name === "frame" && day.left_out ? `${day.left_out} of ${day.frames + day.left_out} frames left out` : null,
    }]),
    dots: each ? curve.time.map((time, index) => [time, curve[each][index]]).filter(([time]) => !replaced.has(time)) : [],
  };
}
