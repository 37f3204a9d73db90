// One node: its heading and span of time, around a camera's or a sensor's view.

import { ask } from "./api.js";
import { cameraView } from "./camera.js";
import { fill, h, panel } from "./dom.js";
import { sensorView } from "./sensor.js";
import { labelsOf, standing } from "./standing.js";

const VIEWS = { pictures: cameraView, capacitance: sensorView };
const SPANS = { Hour: 1 / 24, Day: 1, Week: 7, Month: 30, All: Infinity };

export function nodeView(name) {
  const labels = h("span", { class: "faint" }), body = h("div"), figures = h("div");
  let inner, node, days = Infinity;

  // Counted back from the node's newest result, so that a past season can be looked through too.
  const since = () => Math.max(0, (node.picture?.captured ?? node.sensor?.time ?? 0) - 86400 * days);

  const buttons = Object.entries(SPANS).map(([title, length]) => h("button", {
    "aria-pressed": String(length === days),
    onclick({ target }) {
      days = length;
      for (const button of buttons) button.setAttribute("aria-pressed", button === target);
      inner?.load(since());
    },
  }, title));

  async function refresh() {
    node = await ask(`nodes/${encodeURIComponent(name)}`);
    fill(labels, labelsOf(node));
    fill(figures, standing(node));
    if (!inner) {
      const now = panel("Now", figures);
      inner = VIEWS[node.kind]?.(name, now);
      body.replaceChildren(inner?.element ?? now);
    }
    await inner?.refresh(node, since());
  }

  document.title = `${name} · sparsefield`;
  const heading = h("div", {}, h("h1", {}, name), labels);
  const element = h("div", {}, h("div", { class: "row apart" }, heading, h("div", { class: "row" }, buttons)), body);
  return { element, refresh, close: () => inner?.close?.(), pause: 1000 };
}
