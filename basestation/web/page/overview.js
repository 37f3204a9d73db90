// All nodes at a glance, with those in trouble first.

import { ask, ofNode, pictureAddress } from "./api.js";
import { fill, h } from "./dom.js";
import { when } from "./format.js";
import { labelsOf, linkTo, standing, troubles } from "./standing.js";
import { paint } from "./tomogram.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function overview() {
  const cards = new Map();
  const summary = h("h1"), grid = h("div", { class: "cards" }), history = h("div");
  const search = h("input", {
    type: "search", placeholder: "Name or label", "aria-label": "Find a node", oninput: filter,
  });
  const earlier = h("details", { hidden: true }, h("summary", {}, "Alerts that have cleared"), history);

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const card of cards.values()) card.element.hidden = !card.words.includes(wanted);
  }

  async function refresh(alerts) {
    const nodes = await ask("nodes");
    const isBad = (node) => troubles(node).length > 0;
    nodes.sort((a, b) => isBad(b) - isBad(a) || byName(a.name, b.name));
    nodes.forEach((node, place) => {
      if (!cards.has(node.name)) cards.set(node.name, newCard(node.name));
      const card = cards.get(node.name);
      card.show(node);
      if (grid.children[place] !== card.element) grid.insertBefore(card.element, grid.children[place] ?? null);
    });
    filter();
    const bad = nodes.filter(isBad).length, count = `${nodes.length} node${nodes.length === 1 ? "" : "s"}`;
    fill(summary, nodes.length ? `${count}, ${bad ? `${bad} to look at` : "all well"}` : "No node has sent yet");
    const cleared = alerts.filter((alert) => alert.cleared);
    earlier.hidden = !cleared.length;
    fill(history, cleared.map((alert) =>
      h("p", {}, alert.message, " ", h("small", {}, `${when(alert.fired)} to ${when(alert.cleared)}`))));
  }

  document.title = "sparsefield";
  const element = h("div", {}, h("div", { class: "row apart" }, summary, search), grid, earlier);
  return { element, refresh, pause: 2000 };
}

function newCard(name) {
  const image = h("img", { alt: `Latest reconstruction from ${name}`, loading: "lazy", hidden: true });
  const canvas = h("canvas", { role: "img", "aria-label": `Latest tomogram from ${name}` });
  const text = h("div");
  const card = { element: h("a", { class: "panel card", href: linkTo(name) }, image, canvas, text) };
  let painted;
  card.show = (node) => {
    card.words = `${name} ${labelsOf(node)}`.toLowerCase();
    card.element.classList.toggle("trouble", troubles(node).length > 0);
    fill(text, h("h2", {}, name), h("small", {}, labelsOf(node)), standing(node));
    image.hidden = !node.picture;
    canvas.hidden = !!node.picture;
    const source = node.picture && pictureAddress(name, node.picture);
    if (source && image.getAttribute("src") !== source) image.src = source;
    if (node.sensor && node.sensor.time !== painted) {
      painted = node.sensor.time;
      ask(ofNode(name, "tomogram")).then((tomogram) => paint(canvas, tomogram), () => (painted = null));
    }
  };
  return card;
}
