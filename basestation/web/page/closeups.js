// Close-ups: pointing at part of a picture, and the photographs that the node sends of it.

import { actions } from "./actions.js";
import { address, ask, ofNode } from "./api.js";
import { button, field, fill, h, panel, row } from "./dom.js";
import { bytes, when } from "./format.js";
import { boundsOf, cornersOf } from "./sketch.js";
import { overlay } from "./stage.js";

const WHOLE = [0, 0, 1, 1], TAP_SIDE = 0.2, MORE = 4, SHOWN_AT_FIRST = 4;
const CAUSES = { daily: "The day's photograph", alert: "Taken for an alert" };

function span(seconds) {
  const [unit, length] = [["days", 86400], ["hours", 3600], ["minutes", 60]].find(([, size]) => seconds >= 2 * size) ?? [];
  return unit ? `${Math.round(seconds / length)} ${unit}` : "a minute";
}

function costOf({ bytes: size, airtime, seconds, waits_for_node, has_room }) {
  const cost = `It costs up to ${bytes(size)}${airtime ? `, or ${airtime.toFixed(1)} s of spare airtime` : ""}`;
  if (!has_room) return `${cost}. The pictures leave none, so it waits until you set fewer or smaller ones.`;
  if (seconds == null) return `${cost}, and comes after the node is next in touch.`;
  return `${cost}, and should come in about ${span(seconds)}${waits_for_node ? ", once the node is in touch" : ""}.`;
}

export function closeUpsPanel(name, timeLapse) {
  const path = ofNode(name, "close-ups"), list = h("div", { class: "stack" });
  const cost = h("p"), { outcome, run } = actions(), draw = overlay(timeLapse.stage);
  const size = h("input", { type: "number", class: "wide", required: true, min: 400, oninput: () => showCost().catch((error) => fill(cost, error.message)) });
  const start = button("Ask for a close-up", run(() => open(WHOLE)));
  const older = button("Show earlier ones", run(() => { count *= 4; return refresh(); }));
  const controls = h("form", { onsubmit: timeLapse.run(send) },
    h("small", {}, "Tap the picture or drag across it. With no box, you get all of it."),
    row(field("Bytes", size), h("button", {}, "Ask"), button("Never mind", () => timeLapse.useTool(null))), cost);
  const tool = { controls, down: (point) => drag((corner = point)), move: drag, dropped: () => setBox(WHOLE) };
  const element = panel("Close-ups", row(start), outcome, list, older);
  let box = WHOLE, corner, at, count = SHOWN_AT_FIRST, asked = 0;

  function setBox(next) {
    const corners = cornersOf((box = next));
    draw(box.every((edge, k) => edge === WHOLE[k]) ? [] : [{ lines: [[...corners, corners[0]]], colour: "#fff" }]);
  }

  function drag(point) {
    const dragged = boundsOf([corner, point]), isTap = Math.min(...dragged.slice(2)) < 0.02;
    const around = corner.map((share) => Math.min(1 - TAP_SIDE, Math.max(0, share - TAP_SIDE / 2)));
    setBox(isTap ? [...around, TAP_SIDE, TAP_SIDE] : dragged);
  }

  async function showCost() {
    const mine = ++asked;
    fill(cost);
    const forecast = await ask(ofNode(name, "close-up-cost"), { bytes: size.value || null });
    if (mine !== asked) return;
    size.placeholder = forecast.bytes;
    fill(cost, costOf(forecast));
    return forecast;
  }

  // `time` is of a picture that the time-lapse may lack, being sampled or of another span.
  async function open(part, most = "", time = null) {
    [size.value, at] = [most, time];
    timeLapse.useTool(tool);
    setBox(part);
    size.value = (await showCost())?.bytes ?? size.value;
  }

  async function send() {
    await ask(path, {}, "POST", { at: at ?? timeLapse.picture().captured, box, bytes: Number(size.value) });
    timeLapse.useTool(null);
    await refresh();
    element.scrollIntoView({ block: "nearest" });
  }

  async function askForMore({ captured, asked_box, asked_bytes }) {
    timeLapse.seek(captured);
    await open(asked_box, MORE * asked_bytes, captured);
  }

  async function cancel({ id }) {
    await ask(`${path}/${id}`, {}, "DELETE");
    await refresh();
  }

  function card(each) {
    const title = h("span", { "data-close-up": each.id }, when(each.captured), " ", h("small", {}, CAUSES[each.cause]));
    if (each.state === "failed") return h("div", {}, title, h("p", { class: "bad" }, `It did not come: ${each.problem}.`));
    if (each.state !== "done") {
      const state = each.state === "waiting" ? "Waiting for the node" : `${Math.round(100 * each.progress)}% has come`;
      return h("div", {}, title, h("div", { class: "row apart" },
        h("progress", { value: each.progress, "aria-label": "Progress" }), h("small", {}, state), button("Cancel", run(() => cancel(each)))));
    }
    const file = (ending) => address(`${path}/${each.id}.${ending}`);
    const missed = each.missed_by != null && h("p", { class: "bad" },
      `The card no longer has the original that you asked for. This is the nearest, ${span(Math.abs(each.missed_by))} ${each.missed_by < 0 ? "earlier" : "later"}.`);
    return h("div", { class: "photograph" },
      h("a", { href: file("png"), target: "_blank" }, h("img", { src: file("avif"), width: each.width, height: each.height, alt: `Photograph from ${name}` })),
      missed, h("div", { class: "row apart" },
        h("span", {}, title, h("br"), h("small", {}, `A photograph, ${each.width}×${each.height}, ${bytes(each.bytes)}`)),
        button("Sharper", run(() => askForMore(each)))));
  }

  async function refresh() {
    const [all, { takes_commands }] = await Promise.all([ask(path, { count: count + 1 }), ask(ofNode(name, "settings"))]);
    fill(list, all.slice(0, count).filter((each) => each.state !== "cancelled").map(card));
    [older.hidden, start.disabled, element.hidden] = [all.length <= count, !takes_commands, !takes_commands && !all.length];
  }

  element.hidden = true;
  timeLapse.watch(() => { at = null; });
  return { element, refresh };
}
