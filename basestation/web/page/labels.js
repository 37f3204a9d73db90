// The labels of a node and its regions, as a table to edit.

import { actions, foldedPanel } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, field, fill, h, options, row, table } from "./dom.js";
import { momentOf, when } from "./format.js";

// From when changed labels hold. `since()` is as the API takes it.
export function sinceFields() {
  const date = h("input", { type: "date" }), dateField = field("First day", date);
  const choice = h("select", { onchange: () => { dateField.hidden = choice.value !== "date"; } },
    options({ season: "For this season", date: "For a new season", all: "For the whole record" }));
  dateField.hidden = true;

  function since() {
    if (choice.value === "date" && !(date.value >= "1971")) throw new Error("Give the new season's first day.");
    return { season: () => null, date: () => momentOf(date.value), all: () => 0 }[choice.value]();
  }

  return { elements: [field("The labels hold", choice), dateField], since };
}

// `regions()` gives each one's key and name.
export function labelsPanel(name, regions) {
  const path = ofNode(name, "labels"), sheet = h("div"), seasons = h("small"), { outcome, run } = actions();
  const newName = h("input", { type: "text", placeholder: "such as treatment" }), holding = sinceFields();
  const added = new Set();
  let edits = new Map(), shown;

  async function load() {
    const periods = await ask(path), { labels } = periods.at(-1);
    const names = [...new Set([...Object.values(labels).flatMap(Object.keys), ...added])];
    const rows = [["", "Whole node"], ...regions().filter(({ key }) => key !== "frame").map((each) => [each.key, each.name])];
    if (shown === (shown = JSON.stringify([periods, names, rows]))) return;
    const cell = (key, title, label) => h("input", {
      type: "text", "aria-label": `${label} of ${title}`, value: edits.get(key)?.get(label) ?? labels[key]?.[label] ?? "",
      placeholder: key && labels[""]?.[label], oninput: ({ target }) => edit(key, label, target.value.trim(), labels[key]?.[label] ?? ""),
    });
    fill(sheet, names.length > 0 && table(["Region", ...names], rows.map(([key, title]) => [title, ...names.map((label) => cell(key, title, label))])));
    fill(seasons, periods.length > 1 && `This season's labels hold since ${when(periods.at(-1).since)}. Earlier rows keep theirs.`);
  }

  // A cell that is put back as it was is not sent, so a label that the station refuses can be given up.
  function edit(key, label, value, stored) {
    const own = new Map(edits.get(key)).set(label, value);
    if (value === stored) own.delete(label);
    if (own.size) edits.set(key, own);
    else edits.delete(key);
  }

  async function add() {
    if (!newName.value.trim()) throw new Error("Give the new label a name.");
    added.add(newName.value.trim());
    newName.value = "";
    await load();
  }

  async function save() {
    if (!edits.size) return "Nothing has been changed.";
    const labels = Object.fromEntries([...edits].map(([key, own]) => [key, Object.fromEntries([...own].map(([label, value]) => [label, value || null]))]));
    await ask(path, {}, "PATCH", { labels, since: holding.since() });
    edits = new Map();
    await load();
    return "The labels are saved.";
  }

  return foldedPanel("Labels", load, seasons,
    h("form", { onsubmit: run(add) }, row(field("New label", newName), h("button", {}, "Add label"))),
    sheet, row(holding.elements, button("Save labels", run(save))), outcome);
}
