// A sensor's calibrations: recording one, and putting a wrong one right.

import { actions } from "./actions.js";
import { ask, ofNode } from "./api.js";
import { button, fill, h, panel, row } from "./dom.js";
import { counted, when } from "./format.js";

const STATES = ["empty", "full"];
const SECONDS = 5, PROMPT_SECONDS = 15;
const NOTHING = "Nothing was recorded.";

// `shown()` is the time of the tomogram on the page, if there is one.
export function calibrationPanel(name, shown) {
  const path = ofNode(name, "calibrations");
  const list = h("ul", { class: "list calibrations" }), { outcome, run } = actions();
  const recorders = STATES.map((state) => button(`Record ${state}`, run(() => record(state))));
  const takers = STATES.map((state) => button(`Use as ${state}`, run(() => take(state))));
  const cancel = button("Cancel", () => { stop(); fill(outcome, NOTHING); });
  const moment = h("small"), fromMoment = row(takers, moment);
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
        h("small", {}, `${counted(frames, "reading")} from the ${source}${standing}`),
        doubts.map((doubt) => h("p", { class: "bad" }, doubt))),
      row(!withdrawn && button("Backdate", run(() => backdate(id, state))),
        button(withdrawn ? "Restore" : "Withdraw", run(() =>
          send(`${path}/${id}`, "PATCH", { withdrawn: !withdrawn }, `Calibration ${id} is ${withdrawn ? "restored" : "withdrawn"}.`)))));
  }

  async function send(to, method, body, done) {
    await ask(to, {}, method, body);
    changed = performance.now();
    await load();
    return done;
  }

  function backdate(id, state) {
    const time = shown();
    if (time == null) throw new Error("There is no moment on the curve to date it from.");
    return confirm(`Use ${state} calibration ${id} from ${when(time, "exact")}, the moment shown? To choose another, click the curve first.`)
      && send(`${path}/${id}`, "PATCH", { valid_from: time }, `Calibration ${id} has its new date.`);
  }

  const save = (state, at, seconds) => send(path, "POST", { state, at, seconds }, `The ${state} calibration is recorded.`);

  function take(state) {
    const time = shown();
    return confirm(`Was the sensor ${state} at ${when(time, "exact")}? Readings from then on will be solved with this calibration.`) && save(state, time, 1);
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
      if (next.time < pressed + SECONDS) return await save(state, pressed, SECONDS);
      const isStill = next.time < pressed + PROMPT_SECONDS || confirm(`The next reading came at ${when(next.time, "exact")}. Was the sensor still ${state}?`);
      return isStill ? await save(state, next.time, 0) : NOTHING;
    } finally {
      if (recording === mine) stop();
    }
  }

  function setRecording(next) {
    for (const each of recorders) each.disabled = Boolean(next);
    cancel.hidden = !next;
    return (recording = next);
  }

  const stop = () => setRecording(null);

  function showMoment() {
    fromMoment.hidden = shown() == null;
    if (shown() != null) fill(moment, `the moment shown, ${when(shown(), "exact")}`);
  }

  // It goes on changing while the readings are solved again, which may be over between two looks.
  const state = () => Math.min(performance.now() - changed, 3000) + changed;

  stop();
  showMoment();
  const element = panel("Calibration", row(recorders, cancel), fromMoment, outcome, misfit, list);
  return { element, load, stop, showMoment, state };
}
