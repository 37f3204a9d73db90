// The limits on a node's readings that fire an alert.

import { actions, foldedPanel } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, field, fill, h, offer, options, row } from "./dom.js";

export function thresholdsPanel(name, regions) {
  const path = ofNode(name, "thresholds"), list = h("ul", { class: "list" }), { outcome, run } = actions();
  const reading = h("select"), region = h("select"), regionField = field("In", region);
  const side = h("select", {}, options({ below: "below", above: "above" }));
  const value = h("input", { type: "number", step: "any", required: true });

  async function load() {
    const { readings, thresholds } = await ask(path);
    offer(reading, Object.fromEntries(Object.entries(readings).map(([key, [title, unit]]) => [key, unit ? `${title}, ${unit.trim()}` : title])));
    offer(region, Object.fromEntries(regions().map((each) => [each.name, each.name])));
    regionField.hidden = !regions().length;
    fill(list, thresholds.map((each) => {
      const [title, unit] = readings[each.reading], where = regions().find(({ key }) => key === each.region)?.name;
      const text = `${title}${where ? ` in ${where}` : ""} ${each.side} ${each.value}${unit}`;
      return h("li", { "data-threshold": each.id }, text, button("Remove", run(() => change(`${path}/${each.id}`, "DELETE")), `Remove ${text}`));
    }));
  }

  async function change(to, method, body) {
    await ask(to, {}, method, body);
    value.value = "";
    await load();
  }

  const save = () => change(path, "POST", { reading: reading.value, region: region.value, side: side.value, value: Number(value.value) });
  return foldedPanel("Thresholds", load, h("small", {}, "An alert fires after three readings in a row beyond one."),
    h("form", { onsubmit: run(save) }, row(field("Reading", reading), regionField, field("Is", side), field("Limit", value), h("button", {}, "Add threshold"))),
    outcome, list);
}
