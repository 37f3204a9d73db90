// All nodes at a glance, with those in trouble first and the retired last.

import { ask, ofNode, pictureAddress } from "./api.js";
import { field, fill, h, panel } from "./dom.js";
import { counted, station } from "./format.js";
import { linkTo, remember, wanted } from "./place.js";
import { load } from "./player.js";
import { labelsOf, standing, troubles } from "./standing.js";
import { paint } from "./tomogram.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function overview() {
  const cards = new Map();
  const summary = h("h1"), grid = h("div", { class: "cards" }), remarks = h("div"), welcome = h("div");
  const noMatch = h("p", { class: "faint", hidden: true }, "No node has that in its name or labels.");
  const search = h("input", { type: "search", placeholder: "Name or label", value: wanted().find, oninput: filter });
  const searchField = field("Find a node", search);

  function filter() {
    const words = search.value.trim().toLowerCase();
    remember({ find: search.value });
    for (const card of cards.values()) card.element.hidden = !card.words.includes(words);
    noMatch.hidden = !cards.size || [...cards.values()].some((card) => !card.element.hidden);
  }

  async function refresh() {
    const nodes = await ask("nodes");
    if (!grid.isConnected) return;
    const isBad = (node) => troubles(node).length > 0, live = nodes.filter((node) => !node.retired);
    nodes.sort((a, b) => a.retired - b.retired || isBad(b) - isBad(a) || byName(a.title, b.title));
    const names = new Set(nodes.map((node) => node.name));
    for (const name of [...cards.keys()].filter((each) => !names.has(each))) {
      cards.get(name).element.remove();
      cards.delete(name);
    }
    const focused = document.activeElement;
    nodes.forEach((node, place) => {
      if (!cards.has(node.name)) cards.set(node.name, newCard(node.name));
      const card = cards.get(node.name);
      card.show(node);
      if (grid.children[place] !== card.element) grid.insertBefore(card.element, grid.children[place] ?? null);
    });
    if (grid.contains(focused)) focused.focus({ preventScroll: true });
    filter();
    const bad = live.filter(isBad).length + station.unheard.length, count = counted(live.length + station.unheard.length, "node");
    fill(summary, nodes.length ? `${count}, ${bad ? `${bad} to look at` : "all well"}` : "No node has sent yet");
    fill(remarks, station.unheard.map((name) => h("p", { class: "bad" }, `${name} is in the station's settings, but has never been heard.`)));
    fill(welcome, !nodes.length && firstNode());
    searchField.hidden = !nodes.length;
  }

  document.title = "sparsefield";
  const element = h("div", {}, h("div", { class: "row apart" }, summary, searchField), remarks, welcome, noMatch, grid);
  return { element, refresh, pause: 2000 };
}

function firstNode() {
  const { broker, topic, needs_login } = station;
  const line = `sparsefield-node run --id bed-1 --state bed-1-state --camera photos --broker ${broker}`;
  return panel("Connect a first node",
    h("p", {}, "With some photographs in a folder named photos, run this on the station's machine:"), h("pre", {}, line),
    topic !== "sparsefield" && h("p", {}, `Set broker.topic to ${topic} in the node's settings too.`),
    h("p", { class: "faint" }, needs_login
      ? "This broker needs a login. sparsefield enrol makes one, and writes the node's settings for --config."
      : "For a node on another machine, sparsefield broker-config sets up a broker that it can reach."));
}

function newCard(name) {
  const image = h("img", { alt: `Latest reconstruction from ${name}`, loading: "lazy", hidden: true });
  const canvas = h("canvas", { role: "img", "aria-label": `Latest tomogram from ${name}` });
  const text = h("div");
  const card = { element: h("a", { class: "panel card", href: linkTo(name) }, image, canvas, text) };
  let painted;
  card.show = (node) => {
    card.words = `${node.title} ${labelsOf(node)}`.toLowerCase();
    card.element.classList.toggle("trouble", troubles(node).length > 0);
    fill(text, h("h2", {}, node.title), h("small", {}, labelsOf(node)), standing(node));
    image.hidden = !node.picture;
    canvas.hidden = !!node.picture;
    if (node.picture) load(image, pictureAddress(name, node.picture));
    if (node.sensor && node.sensor.time !== painted) {
      painted = node.sensor.time;
      ask(ofNode(name, "tomogram")).then((tomogram) => paint(canvas, tomogram), () => (painted = null));
    }
  };
  return card;
}
