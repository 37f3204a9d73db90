// Building elements. Text is only ever set as text, never parsed as markup.

const SVG_TAGS = new Set(["svg", "path", "line", "text"]);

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

// Leaves the element alone if nothing changed, so that a selection or the focus survives.
export function fill(element, ...children) {
  const next = h("div", {}, ...children);
  if (next.innerHTML !== element.innerHTML) element.replaceChildren(...next.childNodes);
}

export const panel = (title, ...children) =>
  h("section", { class: "panel" }, title && h("h2", {}, title), ...children);

export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value != null).map(
    ([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
