// A camera's notes: what happened, where its curves break, and the days that are left out.

import { actions } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, field, fill, h, options, panel, row } from "./dom.js";
import { addDays, localOf, momentOf, when } from "./format.js";

const KINDS = { note: "Only note it", left_out: "Leave that day out", break: "Break the curves there" };
const LEADS = { note: "", left_out: "Left out: ", break: "Break: " };

export function notesPanel(name, timeLapse, changed) {
  const path = ofNode(name, "events"), list = h("ul", { class: "list notes" }), { outcome, run } = actions();
  const time = h("input", { type: "datetime-local", required: true, min: "1971-01-01T00:00", max: "2999-12-31T23:59" });
  const text = h("input", { type: "text", required: true, maxlength: 500, placeholder: "such as watered, or repotted" });
  const kind = h("select", {}, options(KINDS));
  let events = [], offered = "";

  async function save() {
    const [date, hour] = time.value.split("T");
    const span = kind.value === "left_out" ? { time: momentOf(date), until: momentOf(addDays(date, 1)) } : { time: momentOf(date, hour) };
    await ask(path, {}, "POST", { kind: kind.value, text: text.value.trim(), ...span });
    text.value = "";
    await load();
    changed();
  }

  async function remove({ id }) {
    await ask(`${path}/${id}`, {}, "DELETE");
    await load();
    changed();
  }

  async function load() {
    events = await ask(path);
    fill(list, events.toReversed().map((event) => h("li", { "data-event": event.id },
      h("span", {}, LEADS[event.kind], event.text, " ", h("small", {}, when(event.time, event.until ? "date" : "full"))),
      event.id != null && button("Remove", run(() => remove(event)), `Remove the note ${event.text}`))));
  }

  // It is of the picture shown, until the user gives another time.
  timeLapse.watch(() => {
    if (timeLapse.picture() && time.value === offered && !text.value) time.value = offered = localOf(timeLapse.picture().captured);
  });
  const form = h("form", { onsubmit: run(save) },
    row(field("What happened", text)), row(field("When", time), field("And so", kind), h("button", {}, "Add note")));
  return { element: panel("Notes", form, outcome, list), load, state: () => events };
}
