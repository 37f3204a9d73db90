// Shows the view that the address names, and keeps it fresh.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";
import { ago, setStation } from "./format.js";
import { nodeView } from "./node.js";
import { overview } from "./overview.js";
import { linkTo } from "./standing.js";

const warnings = document.getElementById("warnings");
let view, timer;

function route() {
  view?.close?.();
  const name = location.hash.match(/^#\/nodes\/(.+)/)?.[1];
  view = name ? nodeView(decodeURIComponent(name)) : overview();
  document.querySelector("main").replaceChildren(view.element);
  scrollTo(0, 0);
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  const shown = view, started = performance.now();
  try {
    const [station, alerts] = await Promise.all([ask("station"), ask("alerts")]);
    setStation(station);
    const open = alerts.filter((alert) => !alert.cleared);
    fill(warnings, station.problems.map((text) => h("p", {}, `Station: ${text}`)), open.map(warning));
    await shown.refresh(alerts);
  } catch (error) {
    const lost = error instanceof TypeError || error.name === "TimeoutError";
    fill(warnings, h("p", {}, lost ? "The station does not answer. This page is out of date." : error.message));
    if (!lost) console.warn(error);
  }
  if (shown !== view || document.hidden) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, Math.max(shown.pause, Math.min(10000, 2 * (performance.now() - started))));
}

function warning({ id, kind, nodes, message, since }) {
  const text = nodes.length === 1 ? h("a", { href: linkTo(nodes[0]) }, message) : message;
  const dismiss = () => confirm("Have these nodes been taken down? The alert will be dismissed.")
    && ask(`alerts/${id}`, {}, "DELETE").finally(refresh);
  return h("p", { "data-alert": id }, text, ` (began ${ago(since)}) `,
    kind === "silent" && h("button", { onclick: dismiss }, "Dismiss"));
}

addEventListener("hashchange", route);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
route();
