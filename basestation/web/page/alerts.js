// Alerts: the open ones above every view, and the whole history.

import { actions } from "./actions.js";
import { ask } from "./api.js";
import { button, fill, h, panel } from "./dom.js";
import { ago, counted, when } from "./format.js";
import { linkTo, namedNode, path } from "./place.js";

const AT_ONCE = 50, ABOVE_A_VIEW = 3;

const linked = ({ nodes, message }) => (nodes.length === 1 ? h("a", { href: linkTo(nodes[0]) }, message) : message);

export function warnings(dismissed) {
  const list = h("div"), { outcome, run } = actions();

  async function dismiss({ id, message }) {
    if (!confirm(`Dismiss this alert? It will not fire again until its trouble has ended.\n\n${message}`)) return;
    await ask(`alerts/${id}`, {}, "DELETE");
    await dismissed();
  }

  const warning = (alert) => h("p", { class: "warning", "data-alert": alert.id },
    h("span", {}, linked(alert), ` (began ${ago(alert.since)})`), button("Dismiss", run(() => dismiss(alert)), `Dismiss alert ${alert.id}`));

  // Many would push the view off the screen, so only their own view has them all.
  function show(problems, open) {
    const isHere = ({ nodes }) => nodes.includes(namedNode());
    const some = open.toSorted((a, b) => isHere(b) - isHere(a)).slice(0, path() === "/alerts" ? Infinity : ABOVE_A_VIEW);
    fill(list, problems.map((text) => h("p", { class: "warning" }, text)), some.map(warning),
      open.length > some.length && h("p", { class: "warning" }, h("a", { href: "#/alerts" }, counted(open.length - some.length, "more open alert"))));
  }

  return { elements: [list, outcome], show };
}

export function alertsView() {
  const list = h("ul", { class: "list history" }), { outcome, run } = actions();
  const known = new Map(), earlier = button("Show earlier ones", run(loadEarlier));
  let isWhole = false;

  function show(alerts) {
    for (const alert of alerts) known.set(alert.id, alert);
    isWhole ||= alerts.filter((alert) => alert.cleared).length < AT_ONCE;
    earlier.hidden = isWhole;
    fill(list, known.size ? [...known.values()].sort((a, b) => b.id - a.id).map((alert) => h("li", {},
      h("span", {}, linked(alert), h("br"), h("small", {}, `Began ${when(alert.since)}; fired ${when(alert.fired)}`)),
      alert.cleared ? h("small", {}, `${alert.dismissed ? "Dismissed" : "Over"} ${when(alert.cleared)}`) : h("b", { class: "bad" }, "Open")))
      : h("li", {}, "There has been no alert."));
  }

  async function loadEarlier() {
    const before = Math.min(...[...known.values()].filter((alert) => alert.cleared).map(({ id }) => id));
    show(await ask("alerts", { cleared: AT_ONCE, before }));
  }

  document.title = "Alerts · sparsefield";
  const element = h("div", {}, h("div", { class: "row" }, h("h1", {}, "Alerts")), panel(null, list, earlier, outcome));
  return { element, refresh: async () => show(await ask("alerts", { cleared: AT_ONCE })), pause: 3000 };
}
