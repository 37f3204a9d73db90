// The time-lapse, to scrub and play.

import { pictureAddress } from "./api.js";
import { fill, h } from "./dom.js";
import { errorOf, when } from "./format.js";

const FRAME_MS = 100, READ_AHEAD = 8;

export function player(name) {
  const image = h("img", { alt: `Reconstruction from ${name}`, draggable: "false", hidden: true });
  const stage = h("div", { class: "stage" }, image);
  const slider = h("input", { type: "range", max: 0, "aria-label": "Time", oninput: () => { stop(); draw(); } });
  const button = h("button", { onclick: () => (playing ? stop() : play()) }, "Play");
  const caption = h("p", { class: "caption" }, "No picture by daylight yet");
  let pictures = [], playing = null;

  function draw() {
    const picture = pictures[slider.value];
    image.hidden = !picture;
    if (!picture) return fill(caption, "No picture by daylight in this time");
    const source = pictureAddress(name, picture);
    if (image.getAttribute("src") !== source) image.src = source;
    const flags = picture.flags.map((flag) => `; ${flag}, so not in the curves`);
    fill(caption, when(picture.captured), h("br"),
      h("small", {}, `A reconstruction, not a photograph. Expected error ${errorOf(picture)}`, flags));
  }

  async function play() {
    const run = (playing = {});
    button.textContent = "Pause";
    if (Number(slider.value) === pictures.length - 1) slider.value = 0;
    while (playing === run) {
      draw();
      const place = Number(slider.value);
      for (const next of pictures.slice(place + 1, place + READ_AHEAD)) new Image().src = pictureAddress(name, next);
      await Promise.allSettled([image.decode(), new Promise((done) => setTimeout(done, FRAME_MS))]);
      if (playing !== run) return;
      if (Number(slider.value) >= pictures.length - 1) stop();
      else slider.stepUp();
    }
  }

  function stop() {
    playing = null;
    button.textContent = "Play";
  }

  function seek(time) {
    const after = pictures.findIndex((picture) => picture.captured >= time);
    slider.value = after < 0 ? pictures.length - 1 : after;
    draw();
  }

  // It follows the newest picture, unless the viewer has gone back to an earlier one.
  function show(next) {
    const kept = Number(slider.value) < pictures.length - 1 ? pictures[slider.value].captured : Infinity;
    pictures = next;
    slider.max = Math.max(0, pictures.length - 1);
    seek(kept);
  }

  const element = h("div", {}, stage, h("div", { class: "row" }, button, slider), caption);
  return { element, stage, show, seek, stop, picture: () => pictures[slider.value] };
}
