// A camera: time-lapse, regions, curves and downloads.

import { address, ask, ofNode, whenChanged } from "./api.js";
import { chart } from "./chart.js";
import { closeUpsPanel } from "./closeups.js";
import { h, panel } from "./dom.js";
import { measurements, noonOf } from "./format.js";
import { player } from "./player.js";
import { regionsPanel } from "./regions.js";
import { settingsPanel } from "./settings.js";

export function cameraView(name, now) {
  const timeLapse = player(name);
  const regions = regionsPanel(name, timeLapse.stage, drawCurves);
  const extras = [closeUpsPanel(name, timeLapse), settingsPanel(name)];
  const charts = measurements.charts.map(({ title, note, decimals }) => chart(title, note, decimals, timeLapse.seek));
  const link = (text, path, query) => h("a", { class: "button", href: address(path, query) }, text);
  const video = link("Video", ofNode(name, "timelapse.mp4"));
  let since = 0, asked = 0;

  async function drawCurves() {
    const mine = ++asked, chosen = regions.chosen();
    const curves = await Promise.all(chosen.map((region) =>
      ask(ofNode(name, "curve"), { region: region.name, measured_on: region.measured_on, since })));
    if (mine !== asked) return;
    measurements.charts.forEach(({ daily, each }, place) => charts[place].show(curves.map((curve, k) => ({
      name: chosen[k].name,
      colour: chosen[k].colour,
      dashed: chosen[k].measured_on !== "original",
      line: curve.days.map((day) => [noonOf(day.date), day[daily]]),
      dots: each ? curve.time.map((time, index) => [time, curve[each][index]]) : [],
    }))));
  }

  async function load(start = since) {
    since = start;
    video.href = address(ofNode(name, "timelapse.mp4"), { since });
    const [pictures] = await Promise.all([ask(ofNode(name, "pictures"), { since }), regions.load()]);
    if (start === since) timeLapse.show(pictures);
    await drawCurves();
  }

  const loadIfChanged = whenChanged(load);
  const downloads = h("div", { class: "row" },
    link("Readings CSV", "crop.csv", { node: name }),
    link("Daily CSV", "crop-daily.csv", { node: name }),
    link("Pictures", ofNode(name, "pictures.zip")),
    video);
  const element = h("div", { class: "columns" },
    h("div", { class: "stack" }, panel(null, timeLapse.element), extras[0].element, regions.element),
    h("div", { class: "stack" },
      h("div", { class: "charts" }, charts.map((each) => each.element)),
      h("div", { class: "charts" }, now, panel("Download", downloads)), extras[1].element));

  function refresh(node, start) {
    since = start;
    const state = [node.picture, node.frames, node.queued, node.heartbeat.regions, regions.state()];
    return Promise.all([loadIfChanged(JSON.stringify(state)), ...extras.map((each) => each.refresh(node))]);
  }

  return { element, load, refresh, close: timeLapse.stop };
}
