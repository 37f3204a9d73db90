// Talking to the station. Addresses are relative, so the page works behind a proxy's prefix.

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `api/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export const ofNode = (name, path) => `nodes/${encodeURIComponent(name)}/${path}`;

// The error and the model change when a frame is rebuilt, which gets it past the cache.
export const pictureAddress = (name, { frame, error, model }) =>
  address(ofNode(name, `pictures/${frame}.png`), { v: `${error}-${model}` });

export async function ask(path, query, method = "GET", body = undefined) {
  // fetch refuses an address that holds a password, as the page's own may.
  const url = new URL(address(path, query), location.origin + location.pathname);
  const headers = body && { "Content-Type": "application/json" };
  const signal = method === "GET" ? AbortSignal.timeout(30000) : undefined;
  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(body) });
  if (response.ok) return response.status === 204 ? null : response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(Array.isArray(detail) ? detail.map((each) => each.msg).join("; ") : detail);
}

// Runs `load` when the key changes, and spends at most a fifth of the time on it.
export function whenChanged(load) {
  let loaded, due = 0;
  return async (key) => {
    if (key === loaded || performance.now() < due) return;
    const started = performance.now();
    await load();
    loaded = key;
    due = started + 5 * (performance.now() - started);
  };
}
