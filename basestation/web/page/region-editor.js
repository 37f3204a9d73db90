// The form for drawing a region or a grid, for changing one, and for giving the scale.

import { ask, ofNode } from "./api.js";
import { button, field, fill, h, options, row } from "./dom.js";
import { boundsOf, linesOfSketch, sketch } from "./sketch.js";
import { clamp, overlay } from "./stage.js";

const EDGES = ["Left", "Top", "Width", "Height"];
const HINTS = {
  box: "Drag across the picture, or give its edges.",
  grid: "Drag across all the pots. They are numbered row by row.",
  polygon: "Tap each corner in turn. Drag a corner to move it.",
  line: "Drag along something whose length you know, at the height of the leaves.",
  placed: "Drag it, or one of its corners, to move it.",
  mask: "To move a mask, change its file on the node. Or drag across the picture to put a box in its place.",
  unplaced: "Its place is not known here. You can rename it, or drag across the picture to give it a new place.",
};

// Gives a function that opens it. `saved` is called after a change.
export function regionEditor(name, timeLapse, saved) {
  const path = ofNode(name, "regions"), draw = overlay(timeLapse.stage), hint = h("small");
  const number = (more) => h("input", { type: "number", step: "any", min: 0, ...more });
  const title = h("input", { type: "text", placeholder: "such as pot-1" }), length = number({ max: 1e5 });
  const edges = EDGES.map(() => number({ max: 100, oninput: takeEdges }));
  const cells = [2, 3].map((value) => number({ value, required: true, min: 1, max: 63, step: 1, oninput: redraw }));
  const history = h("select", {}, options({ kept: "From the picture shown on", all: "In all its pictures" }));
  const parts = {
    edges: h("div", { class: "edges" }, EDGES.map((edge, k) => field(`${edge}, %`, edges[k]))),
    cells: row(field("Rows", cells[0]), field("Columns", cells[1])),
    title: field("Region name", title),
    length: field("Its length, cm", length),
    history: field("It lies there", history),
  };
  const controls = h("form", { onsubmit: timeLapse.run(save) }, hint, parts.edges, parts.cells,
    row(parts.title, parts.length, parts.history),
    row(h("button", {}, "Save"), button("Cancel", () => timeLapse.useTool(null))));
  let shape, region, isMoved;

  // With a region that there is already, it is changed.
  function open(form, existing) {
    const points = (existing?.polygon ?? existing?.outline.flat() ?? []).map((point) => point.map(clamp));
    const isMask = existing?.outline.length > 1, isPlaced = points.length > 0 && !isMask;
    shape = sketch(form, !isPlaced ? [] : form === "box" ? [0, 2].map((k) => cornerOf(points, k)) : points, isPlaced, sketched);
    [region, isMoved] = [existing, false];
    controls.reset();
    title.value = existing?.name ?? (form === "grid" ? "pot" : "");
    const shown = { edges: form === "box" || form === "grid", cells: form === "grid", title: form !== "line", length: form === "line" };
    for (const [key, part] of Object.entries(parts)) part.hidden = !shown[key];
    fill(hint, HINTS[!existing ? form : isPlaced ? "placed" : isMask ? "mask" : "unplaced"]);
    timeLapse.useTool(Object.assign(shape, { controls, up: focusNext, dropped: () => draw([]) }));
    showEdges();
    redraw();
  }

  function cornerOf(points, k) {
    const [left, top, width, height] = boundsOf(points);
    return k ? [left + width, top + height] : [left, top];
  }

  function showEdges() {
    if (shape.points.length) boundsOf(shape.points).forEach((share, k) => { edges[k].value = Number((100 * share).toFixed(1)); });
  }

  function sketched() {
    showEdges();
    moved();
  }

  function takeEdges() {
    const [left, top, width, height] = edges.map((edge) => edge.value / 100);
    shape.points = [[left, top], [left + width, top + height]];
    moved();
  }

  function moved() {
    isMoved = true;
    parts.history.hidden = !region?.isDrawn;
    redraw();
  }

  function redraw() {
    const counts = shape.form === "grid" ? cells.map(({ value }) => Math.min(63, Math.max(1, Math.round(value)))) : [];
    draw([{ lines: linesOfSketch(shape, ...counts), colour: "#fff" }]);
  }

  // On a phone the keyboard would cover the picture.
  function focusNext(event) {
    if (event.pointerType === "mouse" && shape.form !== "polygon") (shape.form === "line" ? length : title).focus({ preventScroll: true });
  }

  async function save() {
    const { form, points } = shape, box = boundsOf(points), newName = title.value.trim();
    const area = form === "polygon" ? { polygon: points } : { box };
    if (!region || isMoved) checkShape(form, points, box);
    if (!newName && form !== "line") throw new Error("Give the region a name.");
    let word;
    if (form === "line") word = await saveScale(points);
    else if (form === "grid") await ask(`${path}/grid`, {}, "POST", { name: newName, box, rows: Number(cells[0].value), columns: Number(cells[1].value) });
    else if (region) word = await change(area, newName);
    else await ask(path, {}, "POST", { name: newName, ...area });
    timeLapse.useTool(null);
    await saved();
    return word;
  }

  async function saveScale(line) {
    if (!(length.value > 0)) throw new Error("Give the line's length in centimetres.");
    await ask(ofNode(name, "scale"), {}, "PUT", { line, cm: Number(length.value), at: timeLapse.picture().captured });
    return "The scale is set. Areas in cm² are in the daily table and the trial.";
  }

  async function change(area, newName) {
    await ask(path, { name: region.name }, "PATCH", { name: newName });
    region = { ...region, name: newName };
    if (!isMoved) return null;
    await ask(path, { name: newName }, "PATCH", { ...area, since: history.value === "all" ? 0 : timeLapse.picture().captured });
    return region.isDrawn ? null : "The node has been asked to move it. Its curve will have a break there.";
  }

  return open;
}

function checkShape(form, points, [left, top, width, height]) {
  if (form === "polygon" && points.length < 3) throw new Error("Tap at least three corners on the picture.");
  if (!points.length || (form !== "line" && !(width && height))) throw new Error("Drag across the picture first.");
  if (left + width > 1.0001 || top + height > 1.0001) throw new Error("It reaches beyond the edge of the picture.");
}
