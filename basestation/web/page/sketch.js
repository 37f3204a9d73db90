// A shape that the user is making on the picture: a box, a grid, a polygon or a line.

import { clamp } from "./stage.js";

const NEAR = 0.03;

export const cornersOf = ([left, top, width, height]) =>
  [[left, top], [left + width, top], [left + width, top + height], [left, top + height]];

export function boundsOf(points) {
  const [low, high] = [Math.min, Math.max].map((most) => [0, 1].map((k) => most(...points.map((point) => point[k]))));
  return [...low, high[0] - low[0], high[1] - low[1]].map((share) => Math.round(1e4 * share) / 1e4);
}

// A tool for the stage. A drag from one of its `points` moves that; from inside, if `moves`, all.
// Elsewhere a drag makes a new box or line, and a tap adds a corner to a polygon.
export function sketch(form, points, moves, changed) {
  let grabbed, start, before;
  const self = { form, points, down, move };

  function down(point) {
    const corners = form === "polygon" || form === "line" || !self.points.length ? self.points : cornersOf(boundsOf(self.points));
    const [left, top, width, height] = boundsOf(corners);
    const isInside = point[0] > left && point[0] < left + width && point[1] > top && point[1] < top + height;
    [start, before] = [point, self.points];
    grabbed = corners.findIndex(([x, y]) => Math.hypot(x - point[0], y - point[1]) < NEAR);
    if (grabbed < 0 && moves && isInside) return;
    if (form === "polygon") {
      if (grabbed < 0) grabbed = (self.points = [...self.points, point]).length - 1;
    } else {
      self.points = [grabbed < 0 ? point : corners[(grabbed + corners.length / 2) % corners.length], point];
      grabbed = 1;
    }
    changed();
  }

  function move(point) {
    if (grabbed >= 0) {
      self.points = self.points.with(grabbed, point);
    } else {
      const box = boundsOf(before), shift = [0, 1].map((k) => Math.min(1 - box[k] - box[k + 2], Math.max(-box[k], point[k] - start[k])));
      self.points = before.map((each) => each.map((share, k) => clamp(Math.round(1e4 * (share + shift[k])) / 1e4)));
    }
    changed();
  }

  return self;
}

export function linesOfSketch({ form, points }, rows = 1, columns = 1) {
  if (!points.length) return [];
  if (form === "line" || form === "polygon") return [[...points, points[0]]];
  const [left, top, width, height] = boundsOf(points);
  const steps = (count) => Array.from({ length: count + 1 }, (_, k) => k / count);
  return [
    ...steps(rows).map((share) => [[left, top + share * height], [left + width, top + share * height]]),
    ...steps(columns).map((share) => [[left + share * width, top], [left + share * width, top + height]]),
  ];
}
