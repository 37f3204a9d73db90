// A camera's regions: their outlines, which are charted, and the buttons that change them.

import { actions } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, fill, h, panel, row } from "./dom.js";
import { colourOf, grouped } from "./format.js";
import { remember, wanted } from "./place.js";
import { regionEditor } from "./region-editor.js";
import { overlay } from "./stage.js";

const CHARTED_AT_FIRST = 8;
const TOOLS = { box: "Draw a region", polygon: "Polygon", grid: "Grid of pots", line: "Scale" };

const ON_NODE = { asked: "asking the node to measure it", surveying: "the node is measuring its earlier pictures", measured: "" };

function remarksOn({ key, series, outline }) {
  return [
    key === "frame" && "the whole picture",
    series.map((each) => (each.measured_on === "original" ? "measured on originals" : "estimated from reconstructions")).join(", and "),
    series.some((each) => each.pending) && "working back…",
    ...series.map(({ on_node }) => on_node && (ON_NODE[on_node] ?? `the node ${on_node}`)),
    key !== "frame" && !outline.length && "its place on this picture is not known",
  ].filter(Boolean).join("; ");
}

// `changed` is called when other curves are wanted.
export function regionsPanel(name, timeLapse, changed) {
  const path = ofNode(name, "regions"), list = h("ul", { class: "list regions" }), outline = overlay(timeLapse.stage);
  const { outcome, run } = actions(), edit = regionEditor(name, timeLapse, saved);
  let regions = [], asked = 0;

  const ticks = () => new Map(new URLSearchParams(wanted().curves));
  const isCharted = ({ key, place }) => (ticks().get(key) ?? String(+(place < CHARTED_AT_FIRST))) === "1";

  async function saved() {
    await load();
    changed();
  }

  function tick(region, isOn) {
    remember({ curves: String(new URLSearchParams([...ticks().set(region.key, +isOn)])) });
    return changed();
  }

  async function erase({ name: title }) {
    if (!confirm(`Remove ${title} and its readings?`)) return;
    await ask(path, { name: title }, "DELETE");
    await saved();
  }

  function entry(region) {
    const { key, isDrawn } = region, present = () => regions.find((each) => each.key === key);
    const box = h("input", {
      type: "checkbox", checked: isCharted(region), style: { accentColor: region.colour },
      "aria-label": `Chart ${region.name}`, onchange: () => tick(region, box.checked),
    });
    return h("li", {},
      h("label", {}, box, h("span", {}, region.name, " ", h("small", {}, remarksOn(region)))),
      h("span", { class: "buttons" },
        key !== "frame" && button("Edit", run(() => edit(present().polygon ? "polygon" : "box", present())), `Edit ${region.name}`),
        isDrawn && button("Remove", run(() => erase(region)), `Remove ${region.name}`)));
  }

  // Those with one key are one piece of ground. They are outlined where they lay in the picture shown.
  async function load() {
    const mine = ++asked, listed = await ask(path, { at: timeLapse.isAtNewest() ? null : timeLapse.picture()?.captured });
    if (mine !== asked) return;
    regions = [...grouped(listed, (each) => each.key).values()].map((series, place) => {
      const drawn = series.find((each) => each.box);
      return { ...(drawn ?? series[0]), series, place, isDrawn: Boolean(drawn), colour: colourOf(place) };
    });
    fill(list, regions.map(entry));
    outline(regions.filter((each) => each.outline.length).map((each) => ({ ...each, lines: each.outline })));
  }

  const tools = row(Object.entries(TOOLS).map(([form, title]) => button(title, run(() => edit(form)))));
  return {
    element: panel("Regions", tools, outcome, list),
    load,
    all: () => regions,
    chosen: () => regions.filter(isCharted),
    // It keeps changing for as long as there is more to load.
    state: () => regions.map(({ name: title, series }) => [title, series.map((each) => each.on_node), series.some((each) => each.pending) && Date.now()]),
  };
}
