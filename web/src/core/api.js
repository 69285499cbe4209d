// The public API. Paths, parameters and answers are checked against its OpenAPI document.

import { redraw } from "./frame.js";
import { queryString } from "./router.js";
import { session } from "./session.js";

const UNAUTHORIZED = 401;

export class Problem extends Error {
  /** @param {Partial<Api["Problem"]>} found A status is missing if the service gave no answer. */
  constructor(found) {
    super(found.detail);
    this.found = found;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Problem ? error : new Problem({ detail: String(error) });
  }
}

/** Those of `params` that the path does not name go into the query. @param {string} path @param {unknown} [params] */
export function address(path, params) {
  /** @type {Record<string, unknown>} */
  const rest = Object.assign({}, params);
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => {
    const value = encodeURIComponent(String(rest[name]));
    delete rest[name];
    return value;
  });
  return new URL(`api/v1${filled}${queryString(rest)}`, location.href).href;
}

/** Throws a `Problem` unless the service agrees. @param {string} url @param {RequestInit} [init] */
export async function request(url, init = {}) {
  const { token } = session;
  const headers = { ...init.headers, authorization: `Bearer ${encodeURI(token)}` };
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new Problem({
      detail: "The service does not answer.",
      help: "Check that `ranksweep serve` runs, and that your tunnel is open.",
    });
  });
  if (response.ok) return response;
  if (response.status === UNAUTHORIZED && token === session.token) {
    session.isRefused = true;
    redraw();
  }
  const isOurs = response.headers.get("content-type") === "application/problem+json";
  throw new Problem(
    isOurs ? await response.json() : { detail: `A proxy answered with status ${response.status}.` },
  );
}

/**
 * @template {Method} M
 * @template {PathFor<M>} P
 * @param {M} method
 * @param {P} path
 * @param {Params<Paths[P][M]>} [params]
 * @param {Payload<Paths[P][M]>} [payload]
 * @returns {Promise<Answer<Paths[P][M]>>}
 */
export async function call(method, path, params, payload) {
  const isJson = typeof payload === "object" && !(payload instanceof Blob);
  const response = await request(address(path, params), {
    method: method.toUpperCase(),
    headers: { "content-type": isJson ? "application/json" : "text/plain" },
    body: isJson ? JSON.stringify(payload) : /** @type {BodyInit} */ (payload),
  });
  const answersJson = response.headers.get("content-type") === "application/json";
  return answersJson ? response.json() : /** @type {never} */ (response.text());
}

/**
 * Saves an answer as a file. A plain link would need the token in its address.
 * @template {Method} M
 * @template {PathFor<M>} P
 * @param {string} name
 * @param {M} method
 * @param {P} path
 * @param {Params<Paths[P][M]>} [params]
 */
export async function download(name, method, path, params) {
  const response = await request(address(path, params), { method: method.toUpperCase() });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
