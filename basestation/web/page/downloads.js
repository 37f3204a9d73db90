// Links to files. Each follows the span that is shown.

import { address } from "./api.js";
import { fill, h, panel } from "./dom.js";

const DECIMAL_MARK = (0.5).toLocaleString().includes(",") ? "comma" : "point";

// `show` takes a title, a path and a query for each file.
export function downloadsPanel(title = "Download this span") {
  const links = h("div", { class: "row" });
  const forExcel = h("input", { type: "checkbox", checked: true, onchange: () => show(files) });
  let files = [];

  function show(next) {
    files = next;
    const excel = forExcel.checked ? DECIMAL_MARK : null;
    fill(links, files.length ? files.map(([text, path, query]) =>
      h("a", { class: "button", href: address(path, path.endsWith(".csv") ? { ...query, excel } : query) }, text))
      : h("small", {}, "There is nothing in this span."));
  }

  return { element: panel(title, links, h("label", { class: "tick" }, forExcel, "Tables for Excel")), show };
}
