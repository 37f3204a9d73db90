// One node: its heading and span of time, around a camera's or a sensor's view.

import { ask, ofNode } from "./api.js";
import { cameraView } from "./camera.js";
import { fill, h, panel } from "./dom.js";
import { station } from "./format.js";
import { labelsPanel } from "./labels.js";
import { sensorView } from "./sensor.js";
import { spanPicker } from "./span.js";
import { labelsOf, standing } from "./standing.js";
import { thresholdsPanel } from "./thresholds.js";
import { upkeepPanel } from "./upkeep.js";

const VIEWS = { pictures: cameraView, capacitance: sensorView };

export function nodeView(name) {
  const heading = h("div", {}, h("h1", {}, name)), body = h("div"), figures = h("div");
  let inner, node;

  // At night, that is the last picture by daylight.
  const newest = () => ((node?.picture?.flags.includes("dark") && node.crop) || node?.picture)?.captured ?? node?.sensor?.time ?? station.time;
  // A span that fails to load differs from the last that did, so the next refresh asks again.
  const picker = spanPicker(newest, () => inner?.load(picker.span()).catch(() => {}));
  const regions = () => inner?.regions?.() ?? [];
  const panels = [labelsPanel(name, regions), thresholdsPanel(name, regions), upkeepPanel(name, () => node)];
  const content = h("div", { hidden: true }, body, h("div", { class: "stack below" }, panels.map((each) => each.element)));

  async function refresh() {
    node = await ask(ofNode(name));
    document.title = `${node.title} · sparsefield`;
    fill(heading, h("h1", {}, node.title), h("span", { class: "faint" }, labelsOf(node)));
    fill(figures, standing(node));
    picker.show();
    if (!inner) {
      const now = panel("Now", figures);
      inner = VIEWS[node.kind]?.(name, now);
      body.replaceChildren(inner?.element ?? now);
    }
    content.hidden = picker.element.hidden = false;
    await inner?.refresh(node, picker.span());
    await Promise.all(panels.map((each) => each.refresh()));
  }

  picker.element.hidden = true;
  const element = h("div", {}, h("div", { class: "row apart" }, heading, picker.element), content);
  return { element, refresh, close: () => inner?.close?.(), pause: 1000 };
}
