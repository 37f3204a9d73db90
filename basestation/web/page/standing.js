// How a node stands, in words: shared by its card and its own view.

import { facts, h } from "./dom.js";
import { ago, bytes, counted, fixed, percent, station } from "./format.js";
import { reasonsOf, trustOf } from "./trust.js";

export function troubles({ alerts, problem, failed, failing, frames, retired, heartbeat }) {
  return retired ? [] : [
    ...Object.values(alerts),
    problem && `${failed ? `${counted(failed, "frame")} failed` : "frames wait"}: ${problem}`,
    failing && !alerts.capture && `a capture failed: ${heartbeat.last_failure ?? "it gives no reason"}`,
    !frames && "it is heard, but has sent nothing yet",
  ].filter(Boolean);
}

export function standing(node) {
  const { picture, crop, sensor, heartbeat } = node;
  return [
    facts([
      ["Picture", picture && [ago(picture.captured), reasonsOf(picture)].filter(Boolean).join(", ")],
      ["Likeness", picture && trustOf(picture).grade],
      ...station.card.map(({ label, key, decimals, unit }) => [label, fixed(crop?.[key], decimals, unit)]),
      ["Reading", sensor && ago(sensor.time)],
      ["Fraction", percent(sensor?.fraction, 1)],
      ["Water", percent(sensor?.water, 1)],
      ["Heard", ago(node.last_seen)],
      ["Loss", percent(node.loss) ?? "–"],
      ["Today", bytes(node.bytes_today)],
      ["Airtime", fixed(node.airtime, 1, " s/day")],
      ["Supply", fixed(heartbeat.voltage, 2, " V")],
      ["To solve", node.queued > 1 ? node.queued : null],
      ["On the node", heartbeat.spool_frames > 1 ? heartbeat.spool_frames : null],
    ]),
    troubles(node).map((text) => h("p", { class: "bad" }, text)),
    !node.failing && heartbeat.last_failure != null && h("p", { class: "faint" }, `In the last day: ${heartbeat.last_failure}`),
  ];
}

export const labelsOf = ({ name, title, retired, labels }) =>
  [retired && "retired", title !== name && name, ...Object.entries(labels).map((pair) => pair.join(" "))].filter(Boolean).join(" · ");
