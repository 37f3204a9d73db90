// A capacitance sensor: tomograms to scrub and play, curves, electrodes, calibration and downloads.

import { ask, ofNode, whenChanged } from "./api.js";
import { calibrationPanel } from "./calibration.js";
import { chart } from "./chart.js";
import { fill, h, panel } from "./dom.js";
import { downloadsPanel } from "./downloads.js";
import { colourOf, when } from "./format.js";
import { scrubber } from "./scrubber.js";
import { tomogramFigure } from "./tomogram.js";

const FLAGS = {
  filled: "Some readings were filled in.",
  outside: "The readings lie outside the calibration.",
  misfit: "The sensor's description does not fit its readings.",
  unusable: "The readings are unusable: check the cable and the calibration.",
  estimated: "One calibration is estimated from the other.",
};

export function sensorView(name, now) {
  let span = {}, shown = null, asked = 0, drawn = 0;
  const figure = tomogramFigure(), caption = h("div", { class: "caption" }, "No tomogram yet");
  const electrodes = h("div", { class: "row" });
  const timeline = scrubber((time) => time, draw);
  const calibration = calibrationPanel(name, () => shown);
  const charts = { water: chart("Water content", "% by volume", 1, pick), fraction: chart("Phase fraction", "% of the way from empty to full", 1, pick) };
  const downloads = downloadsPanel();

  function pick(time) {
    timeline.stop();
    timeline.seek(time);
  }

  async function draw(time) {
    const mine = ++asked;
    const tomogram = time == null ? null : await ask(ofNode(name, "tomogram"), { at: time }).catch(() => undefined);
    if (mine < drawn || tomogram === undefined) return;
    [drawn, shown] = [mine, tomogram?.time];
    calibration.showMoment();
    figure.show(tomogram);
    if (!tomogram) return fill(caption, "No tomogram in this span"), fill(electrodes);
    const { dead, stuck, flags } = tomogram.state;
    fill(caption, h("p", {}, when(tomogram.time, "exact"),
      h("small", {}, tomogram.water ? "Water content, % by volume" : "Relative permittivity")),
    flags.map((flag) => h("p", { class: flag === "filled" ? "faint" : "bad" }, FLAGS[flag])));
    fill(electrodes, Array.from({ length: tomogram.electrodes ?? Math.max(0, ...dead, ...stuck) }, (_, k) => {
      const fault = dead.includes(k + 1) ? " dead" : stuck.includes(k + 1) ? " stuck" : "";
      return h("span", { class: fault ? "chip bad" : "chip" }, `${k + 1}${fault}`);
    }), flags.includes("unusable") ? h("small", { class: "bad" }, "cannot be told")
      : dead.length + stuck.length === 0 && h("small", {}, "all sound"));
  }

  async function load(next = span) {
    span = next;
    const [curve] = await Promise.all([ask(ofNode(name, "sensor-curve"), span), calibration.load()]);
    if (next.until !== span.until) return;
    downloads.show([
      ["Results CSV", "sensors.csv", { node: name, ...span }],
      ["Daily CSV", "sensors-daily.csv", { node: name, ...span }],
      ["Raw readings", ofNode(name, "readings.csv"), span],
      ["Tomograms", ofNode(name, "tomograms.csv"), span],
      ...(curve.time.length ? [["Animation", ofNode(name, "tomograms.gif"), span]] : []),
    ]);
    for (const [key, each] of Object.entries(charts)) {
      const line = curve.time.map((time, k) => [time, curve[key][k] == null ? null : 100 * curve[key][k]]);
      each.element.hidden = key === "water" && line.every(([, value]) => value == null);
      each.show([{ name: key, colour: colourOf(key === "water" ? 2 : 0), line, dots: [] }], { span });
    }
    timeline.show(curve.time);
  }

  const loadIfChanged = whenChanged(load);

  function refresh(node, next) {
    span = next;
    return loadIfChanged(JSON.stringify([node.sensor, node.frames, node.queued, span, calibration.state()]));
  }

  const element = h("div", { class: "columns" },
    h("div", { class: "stack" }, panel(null, figure.element, timeline.element, caption), panel("Electrodes", electrodes)),
    h("div", { class: "stack" }, charts.water.element, charts.fraction.element, calibration.element,
      h("div", { class: "charts" }, now, downloads.element)));
  return { element, load, refresh, close() { timeline.stop(); calibration.stop(); } };
}
