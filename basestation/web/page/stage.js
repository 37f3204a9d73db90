// What is drawn over a camera's picture, and pointing at it. Points are shares of its sides.

import { fill, h } from "./dom.js";

export const clamp = (share) => Math.min(1, Math.max(0, share));

const linesOf = (lines) => lines.map((points) => `M${points.join("L")}l0 0`).join("");

// `show` takes shapes with `lines` of points and a `colour`, and perhaps a `name`.
export function overlay(stage) {
  const svg = h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }), names = h("div");
  stage.append(h("div", { class: "overlay" }, svg, names));
  return (shapes) => {
    fill(svg, shapes.map(({ lines, name }) => h("path", { class: name ? "halo" : "halo unsaved", d: linesOf(lines) })),
      shapes.map(({ lines, colour }) => h("path", { class: "outline", d: linesOf(lines), style: { stroke: colour } })));
    fill(names, shapes.filter(({ name }) => name).map(({ name, lines }) => {
      const [x, y] = lines.flat().reduce((a, b) => (b[0] + b[1] < a[0] + a[1] ? b : a)).map(clamp);
      return h("span", { style: { left: `${100 * x}%`, top: `${100 * y}%` } }, name);
    }));
  };
}

// Gives a function that hands the pointer to one tool at a time, or with null to none.
// A tool has `down(point)` and `move(point)`, and may have `up(event)` and `dropped()`.
export function pointing(stage) {
  let tool = null, isDown = false;

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.round(1000 * clamp(share)) / 1000);
  }

  stage.onpointerdown = (event) => {
    if (!tool) return;
    isDown = true;
    stage.setPointerCapture(event.pointerId);
    tool.down(pointOf(event));
  };
  stage.onpointermove = (event) => isDown && tool?.move(pointOf(event));
  stage.onlostpointercapture = (event) => {
    if (isDown) tool?.up?.(event);
    isDown = false;
  };
  return (next) => {
    const before = tool;
    tool = next;
    stage.classList.toggle("drawing", Boolean(next));
    if (before !== next) before?.dropped?.();
  };
}
