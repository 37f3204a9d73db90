// How a node stands, in words: shared by its card and its own view.

import { facts, h } from "./dom.js";
import { ago, bytes, errorOf, fixed, measurements, percent } from "./format.js";

export function troubles({ alerts, problem, failed, heartbeat }) {
  return [
    ...Object.values(alerts),
    problem && `${failed ? `${failed} frames failed` : "frames wait"}: ${problem}`,
    heartbeat.last_failure && `a capture failed: ${heartbeat.last_failure}`,
  ].filter(Boolean);
}

export function standing(node) {
  const { picture, crop, sensor, heartbeat } = node;
  return [
    facts([
      ["Picture", picture && [ago(picture.captured), ...picture.flags].join(", ")],
      ["Error", picture && errorOf(picture)],
      ...measurements.card.map(({ label, key, decimals, unit }) => [label, fixed(crop?.[key], decimals, unit)]),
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
  ];
}

export const labelsOf = (node) =>
  Object.entries(node.labels).map(([name, value]) => `${name} ${value}`).join(" · ");

export const linkTo = (name) => `#/nodes/${encodeURIComponent(name)}`;
