// Talking to the station. Addresses are relative, so the page works behind a proxy's prefix.

const REFUSALS = {
  401: "The station needs its password again. Reload the page to give it.",
  403: "The station refuses this address. Open the page at the one that the station shows when it starts.",
  404: "The station does not have that. Reload the page.",
  413: "That is too large for the station to take.",
};

export class NoAnswer extends Error {}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `api/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export const ofNode = (name, path) => `nodes/${encodeURIComponent(name)}${path ? "/" : ""}${path ?? ""}`;

// The error and the model change when a frame is rebuilt, which gets it past the cache.
export const pictureAddress = (name, { frame, error, model }, form = "stored") =>
  address(ofNode(name, `pictures/${frame}/${form}`), { v: `${error}-${model}` });

// `body` is sent as JSON, unless it is a file. What it throws can be shown to the user.
export async function ask(path, query, method = "GET", body = undefined) {
  // fetch refuses an address that holds a password, as the page's own may.
  const url = new URL(address(path, query), location.origin + location.pathname);
  const isFile = body instanceof Blob;
  const headers = body && { "Content-Type": isFile ? "text/csv" : "application/json" };
  const signal = method === "GET" ? AbortSignal.timeout(30000) : undefined;
  let response, text;
  try {
    response = await fetch(url, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new NoAnswer("The station does not answer. Try again when it is back.");
  }
  const isJson = response.headers.get("Content-Type")?.includes("json"), answer = isJson && text ? JSON.parse(text) : null;
  if (response.ok) return answer;
  if (answer?.detail) throw new Error(sentence(inWords(answer.detail)));
  if (response.status > 500) throw new NoAnswer("The station does not answer. Try again when it is back.");
  throw new Error(REFUSALS[response.status] ?? "The station could not do that. Its log says why.");
}

const inWords = (detail) => (Array.isArray(detail)
  ? detail.map(({ loc, msg }) => `the ${loc.findLast((part) => isNaN(part))} ${msg.replace(/^\w+ should/, "should")}`).join("; ")
  : detail);

// A first word that is a name, such as pot-1, is left as it is.
const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/[^.?]$/, "$&.");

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
