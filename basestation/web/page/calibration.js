// A sensor's calibrations: recording one, and putting a wrong one right.

import { ask, ofNode } from "./api.js";
import { fill, h, panel } from "./dom.js";
import { when } from "./format.js";

const STATES = ["empty", "full"];
const SECONDS = 5, PROMPT_SECONDS = 15;

// `shown()` is the time of the tomogram on the page, if there is one.
export function calibrationPanel(name, shown) {
  const path = ofNode(name, "calibrations");
  const list = h("ul", { class: "list calibrations" }), outcome = h("p", { role: "status" });
  const button = (text, onclick) => h("button", { onclick }, text);
  const recorders = STATES.map((state) => button(`Record ${state}`, () => record(state)));
  const takers = STATES.map((state) => button(`Use as ${state}`, () => take(state)));
  const cancel = h("button", { hidden: true, onclick: () => { stop(); fill(outcome, "Nothing was recorded."); } }, "Cancel");
  const moment = h("small"), fromMoment = h("div", { class: "row" }, takers, moment);
  const misfit = h("p", { class: "bad" });
  let recording = null, changed = 0, checked;

  async function load() {
    const stored = await ask(path);
    const lacking = STATES.filter((state) => !stored.some((each) => each.state === state && !each.withdrawn));
    fill(list, lacking.map((state) => h("li", { class: "bad" }, `${state}: none yet`)), stored.reverse().map(entry));
    const key = JSON.stringify(stored);
    if (key !== checked) ask(ofNode(name, "misfit")).then((text) => key === checked && fill(misfit, text), () => (checked = null));
    checked = key;
  }

  function entry({ id, state, valid_from, source, frames, withdrawn, used, doubts }) {
    const standing = withdrawn ? "; withdrawn" : used ? "" : "; not used";
    return h("li", { class: used ? null : "faint" },
      h("div", {}, `${id}. ${state} from ${when(valid_from, "exact")}`, h("br"),
        h("small", {}, `${frames} reading${frames === 1 ? "" : "s"} from the ${source}${standing}`),
        doubts.map((doubt) => h("p", { class: "bad" }, doubt))),
      h("div", { class: "row" },
        !withdrawn && button("Backdate", () => backdate(id, state)),
        button(withdrawn ? "Restore" : "Withdraw", () =>
          send(`${path}/${id}`, "PATCH", { withdrawn: !withdrawn }, `Calibration ${id} is ${withdrawn ? "restored" : "withdrawn"}.`))));
  }

  async function send(to, method, body, done) {
    try {
      await ask(to, {}, method, body);
      changed = performance.now();
      await load();
      fill(outcome, done);
    } catch (error) {
      complain(error.message);
    }
  }

  function complain(text) {
    fill(outcome, h("span", { class: "bad" }, text));
    outcome.scrollIntoView({ block: "nearest" });
  }

  function backdate(id, state) {
    const time = shown();
    if (time == null) return complain("There is no moment on the curve to date it from.");
    if (!confirm(`Use ${state} calibration ${id} from ${when(time, "exact")}, the moment shown? To choose another, click the curve first.`)) return;
    send(`${path}/${id}`, "PATCH", { valid_from: time }, `Calibration ${id} has its new date.`);
  }

  const save = (state, at, seconds) => send(path, "POST", { state, at, seconds }, `The ${state} calibration is recorded.`);

  function take(state) {
    const time = shown();
    if (confirm(`Was the sensor ${state} at ${when(time, "exact")}? Readings from then on will be solved with this calibration.`)) save(state, time, 1);
  }

  // The page does the waiting, so a press ends with it. A reading that comes late is asked about.
  async function record(state) {
    if (!confirm(`Is the sensor ${state} now? Readings from now on will be solved with this calibration.`)) return;
    const mine = setRecording({});
    fill(outcome, `Recording: keep the sensor ${state}…`);
    try {
      const pressed = (await ask(ofNode(name, "next-reading"))).now;
      let next;
      do {
        await new Promise((done) => setTimeout(done, 500));
        next = await ask(ofNode(name, "next-reading"), { since: pressed });
        if (recording !== mine) return;
      } while (next.time == null || next.now < pressed + SECONDS + 0.5);
      if (next.time < pressed + SECONDS) await save(state, pressed, SECONDS);
      else if (next.time < pressed + PROMPT_SECONDS || confirm(`The next reading came at ${when(next.time, "exact")}. Was the sensor still ${state}?`)) await save(state, next.time, 0);
      else fill(outcome, "Nothing was recorded.");
    } catch (error) {
      complain(error.message);
    }
    if (recording === mine) stop();
  }

  function setRecording(run) {
    for (const each of recorders) each.disabled = Boolean(run);
    cancel.hidden = !run;
    return (recording = run);
  }

  const stop = () => setRecording(null);

  function showMoment() {
    fromMoment.hidden = shown() == null;
    if (shown() != null) fill(moment, `the moment shown, ${when(shown(), "exact")}`);
  }

  // It goes on changing while the readings are solved again, which may be over between two looks.
  const state = () => Math.min(performance.now() - changed, 3000) + changed;

  showMoment();
  const element = panel("Calibration", h("div", { class: "row" }, recorders, cancel), fromMoment, outcome, misfit, list);
  return { element, load, stop, showMoment, state };
}
