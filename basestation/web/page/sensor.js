// A capacitance sensor: live tomogram, curves, electrodes and calibration.

import { ask, ofNode, whenChanged } from "./api.js";
import { chart } from "./chart.js";
import { fill, h, panel } from "./dom.js";
import { when } from "./format.js";
import { COLOUR_BAR, paint } from "./tomogram.js";

const LONGEST_WAIT = 900;

export function sensorView(name, now) {
  const canvas = h("canvas", { role: "img", "aria-label": "Live tomogram", width: 1, height: 1 });
  const marks = h("div", { class: "marks" }), caption = h("p", { class: "caption" }, "No tomogram yet");
  const electrodes = h("div", { class: "row" }), calibrations = h("div"), outcome = h("p", { role: "status" });
  const charts = { water: chart("Water content", "% by volume", 1), fraction: chart("Phase fraction", "%", 1) };
  const buttons = ["empty", "full"].map((state) => h("button", { onclick: () => record(state) }, `Record ${state}`));
  let span = {};

  async function showTomogram({ dead, stuck, flags }) {
    const tomogram = await ask(ofNode(name, "tomogram")), { low, high, time } = tomogram;
    paint(canvas, tomogram);
    fill(marks, [1, 0.75, 0.5, 0.25, 0].map((share) => h("span", {}, (low + share * (high - low)).toPrecision(3))));
    fill(caption, `${when(time, "day")}, ${when(time, "second")}`, h("br"),
      h("small", {}, ["Relative permittivity", ...flags].join("; ").replaceAll("_", " ")));
    const count = tomogram.electrodes ?? Math.max(0, ...dead, ...stuck);
    fill(electrodes, Array.from({ length: count }, (_, k) => {
      const fault = dead.includes(k + 1) ? " dead" : stuck.includes(k + 1) ? " stuck" : "";
      return h("span", { class: fault ? "chip bad" : "chip" }, `${k + 1}${fault}`);
    }), dead.length + stuck.length === 0 && h("small", {}, "all sound"));
  }

  async function load(next = span) {
    span = next;
    const [curve, stored] = await Promise.all([
      ask(ofNode(name, "sensor-curve"), span), ask(ofNode(name, "calibrations"))]);
    if (next.until !== span.until) return;
    for (const [key, each] of Object.entries(charts)) {
      const line = curve.time.map((time, k) => [time, curve[key][k] == null ? null : 100 * curve[key][k]]);
      each.element.hidden = key === "water" && line.every(([, value]) => value == null);
      each.show([{ name: key, colour: key === "water" ? "#3573c9" : "#2e8540", line, dots: [] }]);
    }
    fill(calibrations, ["empty", "full"].map((state) => {
      const latest = stored.findLast((each) => each.state === state);
      return latest
        ? h("p", {}, `${state}: `, h("small", {}, `from the ${latest.source}, in force since ${when(latest.valid_from)}`))
        : h("p", { class: "bad" }, `${state}: none yet`);
    }));
  }

  async function record(state) {
    if (!confirm(`Is the sensor ${state} now? Readings from now on will be solved with this calibration.`)) return;
    for (const button of buttons) button.disabled = true;
    fill(outcome, `Recording: keep the sensor ${state}…`);
    try {
      await ask(ofNode(name, "calibrations"), {}, "POST", { state, wait: LONGEST_WAIT });
      fill(outcome, `The ${state} calibration is recorded.`);
      await load();
    } catch (error) {
      fill(outcome, h("span", { class: "bad" }, error.message));
    }
    for (const button of buttons) button.disabled = false;
  }

  const loadIfChanged = whenChanged(load);

  async function refresh(node, next) {
    span = next;
    if (node.sensor) await showTomogram(node.sensor);
    await loadIfChanged(JSON.stringify([node.sensor, node.queued, span]));
  }

  const bar = h("div", { class: "bar", style: { background: COLOUR_BAR } });
  const element = h("div", { class: "columns" },
    h("div", { class: "stack" },
      panel(null, h("div", { class: "tomogram" }, canvas, bar, marks), caption), panel("Electrodes", electrodes)),
    h("div", { class: "stack" }, charts.water.element, charts.fraction.element,
      h("div", { class: "charts" }, now, panel("Calibration", calibrations, h("div", { class: "row" }, buttons), outcome))));
  return { element, load, refresh };
}
