// Teaching a camera what is leaf, by marking its pictures.

import { actions, foldedPanel } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, fill, h, row } from "./dom.js";
import { grouped } from "./format.js";
import { overlay } from "./stage.js";

const BRUSHES = { leaf: ["Mark leaf", "#7dff7d"], other: ["Mark not leaf", "#ff8a5c"] };

export function teachingPanel(name, timeLapse) {
  const draw = overlay(timeLapse.stage), { outcome, run } = actions(), setting = h("div");
  const brushes = Object.entries(BRUSHES).map(([sort, [title]]) => button(title, () => take(sort)));
  const controls = h("div", {}, h("small", {}, "Draw over leaves, and over all that is not leaf. Pink shows what would then count."),
    row(brushes, button("Undo", undo)),
    row(button("Send the rule to the node", timeLapse.run(() => send(leaf))), button("Stop", () => timeLapse.useTool(null))));
  const tool = { controls, down, move: (point) => { strokes.at(-1).points.push(point); redraw(); }, up: learn, dropped };
  let strokes = [], brush = null, leaf = null, asked = 0;

  function take(sort) {
    timeLapse.useTool(tool);
    brush = sort;
    redraw();
    learn();
  }

  function dropped() {
    [brush, asked] = [null, asked + 1];
    timeLapse.showMask(null);
    redraw();
  }

  function down(point) {
    strokes.push({ sort: brush, frame: timeLapse.picture().frame, points: [point] });
    redraw();
  }

  function redraw() {
    const shown = strokes.filter(({ frame }) => brush && frame === timeLapse.picture()?.frame);
    draw(shown.map(({ sort, points }) => ({ lines: [points], colour: BRUSHES[sort][1] })));
    Object.keys(BRUSHES).forEach((sort, k) => { brushes[k].ariaPressed = sort === brush; });
  }

  async function learn() {
    const mine = ++asked, of = (some, wanted) => some.filter(({ sort }) => sort === wanted).map(({ points }) => points);
    const marks = [...grouped(strokes, ({ frame }) => frame)].map(([frame, some]) => ({ frame, leaf: of(some, "leaf"), other: of(some, "other") }));
    const isEnough = Object.keys(BRUSHES).every((sort) => of(strokes, sort).length) && timeLapse.picture();
    const lesson = isEnough && await ask(ofNode(name, "lessons"), {}, "POST", { marks, shown: timeLapse.picture().frame }).catch((error) => ({ error }));
    if (mine !== asked) return;
    leaf = lesson?.leaf;
    timeLapse.showMask(lesson?.mask);
    fill(timeLapse.outcome, lesson?.error?.message);
    fill(setting, leaf && [h("small", {}, "Or put this under [camera] in the node's own file:"), h("pre", {}, `leaf = [${leaf.join(", ")}]`)]);
  }

  async function send(rule) {
    if (!rule) throw new Error("Mark some leaf, and some of what is not leaf, first.");
    await ask(ofNode(name, "settings"), {}, "PATCH", { "camera.leaf": rule });
    timeLapse.useTool(null);
    return "The node has been asked to use it. The curves will have a break there.";
  }

  function undo() {
    strokes.pop();
    redraw();
    learn();
  }

  timeLapse.watch(() => { if (brush) { redraw(); learn(); } });
  const folded = foldedPanel("Teach what is leaf", () => {},
    h("small", {}, "If Show cover counts a wall or a tray, or misses pale leaves, mark some of each. Mark pictures in several kinds of light."),
    row(button("Start marking", run(() => take("leaf"))), button("Use the fixed rule", run(() => send([])))), outcome, setting);
  folded.element.addEventListener("toggle", () => folded.element.open || !brush || timeLapse.useTool(null));
  return folded;
}
