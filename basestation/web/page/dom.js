// Building elements. Text is only ever set as text, never parsed as markup.

const SVG_TAGS = new Set(["svg", "path", "line", "text", "title"]);
const FOCUSABLE = "a, button, input, select, summary";

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

// Leaves the element alone if nothing changed. Otherwise the focus goes to the same control anew.
export function fill(element, ...children) {
  const next = h("div", {}, ...children);
  if (next.innerHTML === element.innerHTML) return;
  const nameOf = (control) => control.tagName + (control.ariaLabel ?? control.textContent);
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  element.replaceChildren(...next.childNodes);
  if (focused) [...element.querySelectorAll(FOCUSABLE)].find((each) => nameOf(each) === focused)?.focus({ preventScroll: true });
}

export const panel = (title, ...children) =>
  h("section", { class: "panel" }, title && h("h2", {}, title), ...children);

export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value != null).map(
    ([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const row = (...children) => h("div", { class: "row" }, ...children);

export const button = (text, onclick, label) => h("button", { type: "button", onclick, "aria-label": label }, text);

export const field = (title, control) => h("label", { class: "field" }, h("small", {}, title), control);

export const options = (titles) => Object.entries(titles).map(([value, title]) => h("option", { value }, title));

// For a select whose choices come from the station.
export function offer(select, titles, chosen = select.value) {
  fill(select, options(titles));
  if (chosen in titles) select.value = chosen;
}

export const table = (headings, rows) =>
  h("div", { class: "scroller", tabindex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))))));

export const swatch = (colour) => h("i", { class: "swatch", style: { background: colour } });

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
