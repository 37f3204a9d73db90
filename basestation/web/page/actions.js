// Things that the user asks the station to do: each once, and with word of how each went.

import { fill, h } from "./dom.js";

export function actions() {
  const outcome = h("p", { class: "outcome", "aria-live": "polite" });

  // Makes an event handler. What `action` returns, if it is text, is shown.
  function run(action) {
    let busy = false;
    return async (event) => {
      event?.preventDefault();
      if (busy || event?.detail > 1) return;
      busy = true;
      fill(outcome);
      try {
        const done = await action(event);
        if (typeof done === "string") fill(outcome, done);
      } catch (error) {
        fill(outcome, h("span", { class: "bad", role: "alert" }, error.message));
        outcome.scrollIntoView({ block: "nearest" });
      }
      busy = false;
    };
  }

  return { outcome, run };
}

// A panel that is folded away, and loads only while it is open.
export function foldedPanel(title, load, ...children) {
  const element = h("details", { class: "panel", ontoggle: () => refresh().catch(() => {}) }, h("summary", {}, title), ...children);
  const refresh = async () => element.open && load();
  return { element, refresh };
}
