// A camera's settings: what is in force on the node, and what it has been asked for.

import { actions } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { fill, h, panel } from "./dom.js";

const number = (text) => (Number.isNaN(Number(text)) ? text : Number(text));
const numbers = (text) => text.split(/[\s,;[\]]+/).filter(Boolean).map(number);
const FIELDS = [
  ["camera.every", "Seconds between pictures", "600", number],
  ["camera.hours", "Hours, as 06:00-20:00", "all", String],
  ["camera.sensing.bytes", "Bytes a picture", "666", number],
  ["camera.sensing.size", "Size, as 320x240", "automatic", String],
  ["camera.crop", "Crop: left, top, width, height, from 0 to 1", "0, 0, 1, 1", numbers],
];

const shown = (value) => (Array.isArray(value) ? value.join(", ") : String(value ?? ""));

function inWords([key, value]) {
  if (key.startsWith("camera.regions.")) return `the place of ${key.replace("camera.regions.", "")}`;
  if (key === "camera.leaf" && value) return value.length ? "the taught rule for leaves" : "the fixed rule for leaves";
  return `${key.split(".").at(-1)} = ${value == null ? "the node's own" : shown(value)}`;
}

export function settingsPanel(name) {
  const path = ofNode(name, "settings");
  const status = h("div"), { outcome, run } = actions(), why = h("p", { class: "faint" });
  const everyCamera = h("input", { type: "checkbox" });
  const fields = FIELDS.map(([key, title, placeholder, read]) => {
    const field = { key, title, read, isEdited: false, source: h("small") };
    field.input = h("input", { type: "text", placeholder, oninput: () => { field.isEdited = true; } });
    return field;
  });
  const form = h("form", { onsubmit: run(save), hidden: true },
    fields.map(({ title, input, source }) => h("label", { class: "setting" }, h("span", {}, title, h("br"), source), input)),
    h("small", {}, "Empty a field to go back to the node's own file."),
    h("div", { class: "row apart" }, h("label", {}, everyCamera, " For every camera"), h("button", {}, "Send to the node")));

  async function save() {
    const edited = fields.filter((field) => field.isEdited);
    if (!edited.length) return "Nothing has been changed.";
    const values = Object.fromEntries(edited.map(({ key, input, read }) => [key, input.value.trim() ? read(input.value.trim()) : null]));
    await ask(everyCamera.checked ? "settings" : path, {}, "PATCH", values).catch(({ message }) => {
      throw new Error(FIELDS.reduce((text, [key, title]) => text.replace(key, title.split(/[,:]/)[0]), message));
    });
    for (const field of edited) field.isEdited = false;
    await refresh();
  }

  function request({ values, state, problem: reason }) {
    const text = Object.entries(values).map(inWords).join("; ");
    if (state === "failed") return h("p", { class: "bad" }, `Refused: ${text}. ${reason}.`);
    return h("p", {}, state === "done" ? "Applied: " : "Asked for, and not yet in force: ", text);
  }

  async function refresh() {
    const { takes_commands, why_not, sleeps, in_force, from_station, asked } = await ask(path);
    form.hidden = !takes_commands;
    fill(why, why_not && `${why_not}.`, sleeps && "This node's own timer wakes it, and sets its interval.");
    for (const { key, input, source, isEdited } of fields) {
      if (!isEdited && input.value !== shown(in_force[key])) input.value = shown(in_force[key]);
      fill(source, from_station.includes(key) ? "set from the station" : "the node's own");
    }
    fill(status, asked.filter((each, k) => k === 0 || ["waiting", "taken"].includes(each.state)).map(request));
  }

  return { element: panel("Settings in force", why, form, outcome, status), refresh };
}
