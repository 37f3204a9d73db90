// A camera's regions: choosing which are charted, and drawing new ones on the picture.

import { ask, ofNode } from "./api.js";
import { fill, h, panel } from "./dom.js";

const COLOURS = ["#2e8540", "#d9730d", "#3573c9", "#b0459b", "#a08a00", "#0e9a9a", "#cf3f3f", "#7d62d1"];
const CHARTED_AT_FIRST = 5;
const EDGES = ["left", "top", "width", "height"];

export function regionsPanel(name, stage, changed) {
  const path = ofNode(name, "regions"), charted = new Map();
  const list = h("ul", { class: "list" }), boxes = h("div"), problem = h("p", { class: "bad" });
  const draft = h("div", { class: "box", hidden: true });
  const title = h("input", { type: "text", required: true, placeholder: "Name, such as pot-1", "aria-label": "Region name" });
  const edges = EDGES.map((edge) =>
    h("input", { type: "number", required: true, min: 0, max: 100, step: "any", oninput: showDraft, "aria-label": `${edge}, %` }));
  const start = h("button", { onclick: () => setDrawing(true) }, "Draw a region");
  const form = h("form", { hidden: true, onsubmit: save },
    h("small", {}, "Drag across the picture, or give left, top, width and height in %."),
    h("div", { class: "row" }, edges),
    h("div", { class: "row" }, title, h("button", {}, "Save"),
      h("button", { type: "button", onclick: () => setDrawing(false) }, "Cancel")));
  let regions = [], corner = null;

  const keyOf = (region) => `${region.measured_on} ${region.name}`;
  const draftBox = () => edges.map((edge) => edge.value / 100);
  const placed = (box) => Object.fromEntries(EDGES.map((edge, k) => [edge, `${100 * box[k]}%`]));

  function showDraft() {
    Object.assign(draft.style, placed(draftBox()));
    draft.hidden = false;
  }

  function setDrawing(drawing) {
    stage.classList.toggle("drawing", drawing);
    [form.hidden, start.hidden, draft.hidden] = [!drawing, drawing, true];
    form.reset();
    fill(problem);
  }

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map(
      (share) => Math.round(100 * Math.min(1, Math.max(0, share))));
  }

  stage.append(boxes, draft);
  stage.onpointerdown = (event) => {
    if (form.hidden) return;
    corner = pointOf(event);
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    if (!corner) return;
    pointOf(event).forEach((value, k) => {
      edges[k].value = Math.min(value, corner[k]);
      edges[k + 2].value = Math.abs(value - corner[k]);
    });
    showDraft();
  };
  stage.onlostpointercapture = (event) => {
    corner = null;
    // On a phone the keyboard would cover the picture.
    if (event.pointerType === "touch") form.scrollIntoView({ block: "nearest" });
    else title.focus();
  };

  async function change(...request) {
    try {
      await ask(path, ...request);
      setDrawing(false);
      await load();
      await changed();
    } catch (error) {
      fill(problem, error.message);
    }
  }

  function save(event) {
    event.preventDefault();
    const region = { name: title.value.trim(), box: draftBox() };
    charted.set(keyOf({ ...region, measured_on: "reconstruction" }), true);
    change({}, "POST", region);
  }

  function row(region) {
    const tick = h("input", {
      type: "checkbox",
      checked: charted.get(keyOf(region)),
      style: { accentColor: region.colour },
      onchange: () => { charted.set(keyOf(region), tick.checked); changed(); },
    });
    const source = region.measured_on === "original" ? "measured by the node" : "estimated from reconstructions";
    const erase = () => confirm(`Remove ${region.name} and its readings?`) && change({ name: region.name }, "DELETE");
    return h("li", {},
      h("label", {}, tick, h("span", {}, region.name, " ", h("small", {}, source, region.pending && ", working back…"))),
      region.box && h("button", { onclick: erase, "aria-label": `Remove ${region.name}` }, "Remove"));
  }

  async function load() {
    regions = (await ask(path)).map((region, k) => ({ ...region, colour: COLOURS[k % COLOURS.length] }));
    regions.forEach((region, k) => charted.has(keyOf(region)) || charted.set(keyOf(region), k < CHARTED_AT_FIRST));
    fill(list, regions.map(row));
    fill(boxes, regions.filter((region) => region.box).map((region) =>
      h("div", { class: "box", style: placed(region.box) }, region.name)));
  }

  return {
    element: panel("Regions", list, h("div", { class: "row" }, start), form, problem),
    load,
    chosen: () => regions.filter((region) => charted.get(keyOf(region))),
    // It keeps changing for as long as there is more to load.
    state: () => regions.some((region) => region.pending) && Date.now(),
  };
}
