// The time-lapse, to scrub and play.

import { actions } from "./actions.js";
import { pictureAddress } from "./api.js";
import { fill, h, row } from "./dom.js";
import { counted, grouped, when } from "./format.js";
import { remember, wanted } from "./place.js";
import { scrubber } from "./scrubber.js";
import { pointing } from "./stage.js";
import { reasonsOf, trustOf } from "./trust.js";

const READ_AHEAD = 8, SETTLE_MS = 300;

// `reload` is called when other pictures are wanted.
export function player(name, reload) {
  const image = h("img", { alt: `Reconstruction from ${name}`, draggable: "false", hidden: true });
  const mask = h("img", { class: "mask", alt: "What counts as cover", hidden: true });
  const stage = h("div", { class: "stage" }, image, mask), caption = h("p", { class: "caption" }), tally = h("small");
  const timeline = scrubber((picture) => picture.captured, draw, readAhead), point = pointing(stage);
  const tick = (key, onchange) => h("input", {
    type: "checkbox", checked: key in wanted(), onchange: ({ target }) => { remember({ [key]: target.checked ? 1 : null }); onchange(); },
  });
  const showsDark = tick("dark", reload), showsCover = tick("cover", () => draw(shown));
  const controls = h("div", { class: "controls", tabindex: -1 }), { outcome, run } = actions(), watchers = [];
  let shown, shownSpan, isHeld = false, ownMask = null, settling;

  function draw(picture) {
    const isNew = picture?.frame !== shown?.frame;
    shown = picture;
    [stage.hidden, image.hidden, mask.hidden] = [!picture, !picture, !showsCover.checked && !ownMask];
    clearTimeout(settling);
    settling = setTimeout(() => stage.isConnected && remember({ at: timeline.atEnd() ? null : picture.captured }), SETTLE_MS);
    if (isHeld && !picture) useTool(null);
    if (isNew) for (const watcher of watchers) watcher();
    if (!picture) return fill(caption, `No picture${showsDark.checked ? "" : " by daylight"} in this span`);
    load(image, pictureAddress(name, picture));
    if (!mask.hidden) load(mask, ownMask ?? pictureAddress(name, picture, "canopy.png"));
    const { grade, advice } = trustOf(picture);
    fill(caption, when(picture.captured), picture.flags.length > 0 && h("b", {}, ` · Not in the curves: ${reasonsOf(picture)}`),
      h("small", {}, `A reconstruction, not a photograph: a ${grade} likeness. ${advice}`));
  }

  function readAhead(upcoming) {
    for (const next of upcoming.slice(0, READ_AHEAD)) new Image().src = pictureAddress(name, next);
    return image.decode();
  }

  // A long span is sampled afresh as it grows, so the picture that is being looked at is put back in.
  function show(pictures, span) {
    const isSameSpan = shownSpan && shownSpan.until === span.until, stays = shown && (isHeld || !timeline.atEnd());
    const isInside = stays && shown.captured >= (span.since ?? 0) && shown.captured <= (span.until ?? Infinity);
    const isLost = isInside && isSameSpan && !pictures.some(({ frame }) => frame === shown.frame)
      && (showsDark.checked || !shown.flags.includes("dark"));
    const time = isInside ? shown.captured : (!shownSpan && Number(wanted().at)) || Infinity;
    shownSpan = span;
    timeline.show(isLost ? [...pictures, shown].sort((a, b) => a.captured - b.captured) : pictures, time);
    const reasons = [...grouped(pictures.filter(({ flags }) => flags.length), reasonsOf)];
    fill(tally, counted(pictures.length, "picture"), reasons.map(([reason, some]) => `; ${some.length} ${reason}`));
  }

  // A tool's `controls` are shown under the picture, so that a phone has room for both.
  function useTool(tool) {
    if (tool && !shown) throw new Error("There is no picture in this span. Choose another.");
    timeline.stop();
    point(tool);
    isHeld = Boolean(tool);
    fill(outcome);
    element.classList.toggle("with-tool", isHeld);
    if (controls.firstChild !== tool?.controls) {
      if (tool || controls.contains(document.activeElement)) controls.focus({ preventScroll: true });
      controls.replaceChildren(tool?.controls ?? "");
    }
    if (tool) for (const each of [controls, stage]) each.scrollIntoView({ block: "nearest" });
  }

  const element = h("div", {}, stage, timeline.element, caption, controls, outcome,
    h("div", { class: "row ticks" }, h("label", { class: "tick" }, showsCover, "Show cover"), h("label", { class: "tick" }, showsDark, "Dark pictures too"), tally));
  return {
    element, stage, show, useTool, outcome, run,
    seek: timeline.seek,
    stop: timeline.stop,
    picture: () => shown,
    isAtNewest: () => timeline.atEnd() && !(shownSpan?.until < Date.now() / 1000),
    wantsDark: () => showsDark.checked,
    watch: (watcher) => watchers.push(watcher),
    redraw: () => shownSpan && [image, mask].some(hasFailed) && draw(shown),
    showMask(address) { ownMask = address; draw(shown); },
  };
}

const hasFailed = (image) => !image.hidden && image.complete && !image.naturalWidth;

// One that did not come, as in an outage, is asked for again.
export function load(image, address) {
  if (image.getAttribute("src") !== address || hasFailed(image)) image.src = address;
}
