// Close-ups: pointing at part of a picture, and the photographs that the node sends of it.

import { actions } from "./actions.js";
import { address, ask, ofNode } from "./api.js";
import { fill, h, panel } from "./dom.js";
import { bytes, when } from "./format.js";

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
  const cost = h("p"), { outcome, run } = actions();
  const mark = h("div", { class: "box", hidden: true });
  const pointer = h("div", { class: "pointer", hidden: true, onpointerdown: begin, onpointermove: drag, onlostpointercapture: end }, mark);
  const size = h("input", { type: "number", class: "wide", required: true, min: 400, oninput: () => showCost().catch((error) => fill(cost, error.message)) });
  const start = h("button", { onclick: run(() => open(WHOLE)) }, "Ask for a close-up");
  const older = h("button", { hidden: true, onclick: run(() => { count *= 4; return refresh(); }) }, "Show earlier ones");
  const form = h("form", { hidden: true, onsubmit: run(send) },
    h("small", {}, "Tap the picture or drag across it. With no box, you get all of it."),
    h("label", { class: "row" }, "Bytes", size), cost,
    h("div", { class: "row" }, h("button", {}, "Ask"), h("button", { type: "button", onclick: close }, "Never mind")));
  const element = panel("Close-ups", h("div", { class: "row" }, start), form, outcome, list, older);
  let box = WHOLE, corner = null, count = SHOWN_AT_FIRST, asked = 0;

  function setBox(next) {
    box = next;
    mark.hidden = box.every((edge, k) => edge === WHOLE[k]);
    ["left", "top", "width", "height"].forEach((edge, k) => { mark.style[edge] = `${100 * box[k]}%`; });
  }

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = pointer.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
  }

  function begin(event) {
    event.stopPropagation();
    corner = pointOf(event);
    pointer.setPointerCapture(event.pointerId);
    drag(event);
  }

  function drag(event) {
    if (!corner) return;
    const point = pointOf(event), sides = point.map((share, k) => Math.abs(share - corner[k]));
    const around = corner.map((share) => Math.min(1 - TAP_SIDE, Math.max(0, share - TAP_SIDE / 2)));
    const isTap = Math.min(...sides) < 0.02;
    setBox(isTap ? [...around, TAP_SIDE, TAP_SIDE] : [...point.map((share, k) => Math.min(share, corner[k])), ...sides]);
  }

  function end() {
    corner = null;
    form.scrollIntoView({ block: "nearest" });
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

  async function open(part, most = "") {
    timeLapse.stop();
    [form.hidden, pointer.hidden, start.hidden, size.value] = [false, false, true, most];
    setBox(part);
    size.value = (await showCost())?.bytes ?? size.value;
  }

  function close() {
    [form.hidden, pointer.hidden, start.hidden] = [true, true, false];
  }

  async function send() {
    await ask(path, {}, "POST", { at: timeLapse.picture()?.captured, box, bytes: Number(size.value) });
    close();
    await refresh();
  }

  async function askForMore({ captured, asked_box, asked_bytes }) {
    timeLapse.seek(captured);
    form.hidden = false;
    form.scrollIntoView({ block: "nearest" });
    await open(asked_box, MORE * asked_bytes);
  }

  async function cancel({ id }) {
    await ask(`${path}/${id}`, {}, "DELETE");
    await refresh();
  }

  function card(each) {
    const button = (text, action) => h("button", { onclick: run(() => action(each)) }, text);
    const title = h("span", { "data-close-up": each.id }, when(each.captured), " ", h("small", {}, CAUSES[each.cause]));
    if (each.state === "failed") return h("div", {}, title, h("p", { class: "bad" }, `It did not come: ${each.problem}.`));
    if (each.state !== "done") {
      const state = each.state === "waiting" ? "Waiting for the node" : `${Math.round(100 * each.progress)}% has come`;
      return h("div", {}, title, h("div", { class: "row apart" },
        h("progress", { value: each.progress, "aria-label": "Progress" }), h("small", {}, state), button("Cancel", cancel)));
    }
    const file = (ending) => address(`${path}/${each.id}.${ending}`);
    const missed = each.missed_by != null && h("p", { class: "bad" },
      `The card no longer has the original that you asked for. This is the nearest, ${span(Math.abs(each.missed_by))} ${each.missed_by < 0 ? "earlier" : "later"}.`);
    return h("div", { class: "photograph" },
      h("a", { href: file("png"), target: "_blank" }, h("img", { src: file("avif"), width: each.width, height: each.height, alt: `Photograph from ${name}` })),
      missed, h("div", { class: "row apart" },
        h("span", {}, title, h("br"), h("small", {}, `A photograph, ${each.width}×${each.height}, ${bytes(each.bytes)}`)),
        button("Sharper", askForMore)));
  }

  async function refresh() {
    const [all, { takes_commands }] = await Promise.all([ask(path, { count: count + 1 }), ask(ofNode(name, "settings"))]);
    fill(list, all.slice(0, count).filter((each) => each.state !== "cancelled").map(card));
    [older.hidden, start.disabled, element.hidden] = [all.length <= count, !takes_commands, !takes_commands && !all.length];
  }

  element.hidden = true;
  timeLapse.stage.append(pointer);
  return { element, refresh };
}
