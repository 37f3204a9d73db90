// Shows the view that the address names, and keeps it fresh.

import { alertsView, warnings } from "./alerts.js";
import { ask, NoAnswer } from "./api.js";
import { fill } from "./dom.js";
import { setStation, station } from "./format.js";
import { nodeView } from "./node.js";
import { overview } from "./overview.js";
import { namedNode, path } from "./place.js";
import { trialView } from "./trial.js";

const VIEWS = { "/trial": trialView, "/alerts": alertsView };

const banner = warnings(refresh), scrolls = new Map();
let view, timer, open = [];

async function route(event) {
  if (event) scrolls.set(event.oldURL, scrollY);
  view?.close?.();
  const shown = (view = namedNode() ? nodeView(namedNode()) : (VIEWS[path()] ?? overview)());
  const top = scrolls.get(location.href) ?? 0;
  document.querySelector("main").replaceChildren(view.element);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${path() || "/"}` ? "page" : null;
  scrollTo(0, 0);
  await refresh();
  if (shown === view && top) scrollTo(0, top);
}

async function refresh() {
  clearTimeout(timer);
  const shown = view, started = performance.now();
  try {
    const [now, alerts] = await Promise.all([ask("station"), ask("alerts", { cleared: 0 })]);
    setStation(now);
    open = alerts;
    fill(document.querySelector("footer"), `Times are the station's: ${station.timezone}.`);
    await shown.refresh();
    banner.show(station.problems.map((text) => `Station: ${text}`), open);
  } catch (error) {
    banner.show([error instanceof NoAnswer ? "The station does not answer. This page is out of date." : error.message], open);
    if (error.constructor !== Error && !(error instanceof NoAnswer)) console.warn(error);
  }
  if (shown !== view || document.hidden) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, Math.max(shown.pause, Math.min(10000, 2 * (performance.now() - started))));
}

history.scrollRestoration = "manual";
document.getElementById("warnings").append(...banner.elements);
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
route();
