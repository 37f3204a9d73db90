// Renaming, retiring and deleting a node.

import { actions, foldedPanel } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, field, fill, h, row } from "./dom.js";
import { counted } from "./format.js";

export function upkeepPanel(name, present) {
  const { outcome, run } = actions(), title = h("input", { type: "text", maxlength: 60, placeholder: name });
  const retire = button("Retire", run(() => change({ retired: !present().retired })));

  async function change(values) {
    await ask(ofNode(name), {}, "PATCH", values);
    Object.assign(present(), values);
    load();
    return "Saved.";
  }

  async function erase() {
    const typed = prompt(`This deletes ${counted(present().frames, "frame")} and all their results, for good. To go on, type ${name}`);
    if (typed == null) return;
    await ask(ofNode(name), { confirm: typed.trim() }, "DELETE");
    location.hash = "#/";
  }

  function load() {
    title.defaultValue = present().title;
    fill(retire, present().retired ? "Bring back" : "Retire");
  }

  return foldedPanel("Rename, retire or delete", load,
    h("form", { onsubmit: run(() => change({ title: title.value })) }, row(field("Call it", title), h("button", {}, "Rename"))),
    h("small", {}, `Tables keep its id, ${name}. A retired node keeps its record and fires no alerts.`),
    row(retire, button("Delete…", run(erase))), outcome);
}
