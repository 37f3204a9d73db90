// A slider and a Play button over a list of things in time.

import { h } from "./dom.js";

const FRAME_MS = 100;

// `draw(item)` shows one, or none. While playing, `ready(upcoming)` is waited for after each.
export function scrubber(timeOf, draw, ready) {
  const slider = h("input", { type: "range", max: 0, "aria-label": "Time", oninput: () => { stop(); redraw(); } });
  const button = h("button", { onclick: () => (playing ? stop() : play()) }, "Play");
  let items = [], playing = null;

  const redraw = () => draw(items[slider.value]);
  const atEnd = () => Number(slider.value) >= items.length - 1;

  async function play() {
    const run = (playing = {});
    button.textContent = "Pause";
    if (atEnd()) slider.value = 0;
    while (playing === run) {
      const drawn = redraw(), upcoming = items.slice(Number(slider.value) + 1);
      await Promise.allSettled([drawn, ready?.(upcoming), new Promise((done) => setTimeout(done, FRAME_MS))]);
      if (playing !== run) return;
      if (atEnd()) stop();
      else slider.stepUp();
    }
  }

  function stop() {
    playing = null;
    button.textContent = "Play";
  }

  function seek(time) {
    const after = items.findIndex((item) => timeOf(item) >= time);
    const nearer = after > 0 && time - timeOf(items[after - 1]) < timeOf(items[after]) - time;
    slider.value = after < 0 ? items.length - 1 : after - nearer;
    redraw();
  }

  // It follows the newest, unless the viewer has gone back to an earlier one or a time is given.
  function show(next, time = atEnd() ? Infinity : timeOf(items[slider.value])) {
    items = next;
    slider.max = Math.max(0, items.length - 1);
    seek(time);
  }

  return { element: h("div", { class: "row" }, button, slider), show, seek, stop, atEnd };
}
