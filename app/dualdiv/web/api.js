// The only module that talks to the server.

const CREDENTIAL = "dualdiv.credential";

/** Where `localStorage` keeps the secret that reaches this browser's guest. */
export const GUEST_SECRET = "dualdiv.guest-secret";

/** The reply of `GET /v1/server`, once `connect` has run. */
export const server = {};

class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A template tag that percent-encodes ids: path`/v1/items/${"AC/DC"}`. */
export function path(parts, ...ids) {
  if (ids.some((id) => id === "." || id === "..")) {
    throw new ApiError("invalid_input", "A browser cannot put the id “.” or “..” in a URL.");
  }
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

export function urlOf(route, query) {
  const url = new URL(route, location.origin);
  url.search = new URLSearchParams(query);
  return url;
}

/** Sends a Blob as it is, and any other body as JSON. Once `signal` is aborted, it throws and never returns a reply. */
export async function request(method, route, { query, body, signal, keepalive } = {}) {
  const headers = {};
  const credential = sessionStorage.getItem(CREDENTIAL);
  if (credential) headers.Authorization = `Bearer ${credential}`;
  const secret = localStorage.getItem(GUEST_SECRET);
  if (secret) headers["X-Guest-Secret"] = secret;
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(urlOf(route, query), { method, headers, body, signal, keepalive }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok && (reply || response.status === 204)) return reply;
  if (response?.status === 401) server.access = "none";
  if (reply?.error) throw new ApiError(reply.error.code, reply.error.message);
  const cause = response ? `sent a reply that cannot be read (HTTP ${response.status})` : "cannot be reached";
  throw new ApiError("unreachable", `The server ${cause}. Check that it is running, and try again.`);
}

export async function connect(signal) {
  Object.assign(server, await request("GET", "/v1/server", { signal }));
}

/** Keeps a key or token until this tab closes. `null` forgets it. */
export function setCredential(credential) {
  if (credential) sessionStorage.setItem(CREDENTIAL, credential);
  else sessionStorage.removeItem(CREDENTIAL);
}

/** Each call of the result aborts the signal that it gave before, so that a slow reply cannot replace a newer one. */
export function newestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
