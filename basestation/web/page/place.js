// The page's address, which holds the view so that it can be kept, shared and gone back to.

export const path = () => location.hash.slice(1).split("?")[0];

export const wanted = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));

export function remember(values) {
  const kept = Object.entries({ ...wanted(), ...values }).filter(([, value]) => value != null && value !== "");
  const hash = `#${path() || "/"}${kept.length ? "?" : ""}${new URLSearchParams(kept)}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

// The node that the address names, if any. An address that was cut short may end in half a letter.
export const namedNode = () => new URLSearchParams(path().replace(/^\/nodes\//, "node=").replace(/[+&]/g, encodeURIComponent)).get("node");

export const linkTo = (name) => `#/nodes/${encodeURIComponent(name)}`;
