// Calls to the service's public API. The type checker compares paths, parameters and answers with
// the service's OpenAPI document.

import { redraw } from "./frame.js";
import { queryString } from "./router.js";
import { session } from "./session.js";

const UNAUTHORIZED = 401;
const UNAVAILABLE = 503;

/** When a request last succeeded, on the clock of `performance.now`. */
export const lastSuccess = { at: 0 };

/** A failed request, as the service described it. */
export class Problem extends Error {
  /** @param {Partial<Api["Problem"]>} details They have no status if the service gave no answer. */
  constructor(details) {
    super(details.detail);
    this.details = details;
  }

  /** Whether the service never judged the request, so that the same one may succeed later. */
  get isPassing() {
    const { status } = this.details;
    return !status || status === UNAVAILABLE || status === UNAUTHORIZED;
  }

  /**
   * Turns anything that was thrown into a `Problem`.
   * @param {unknown} error
   */
  static from(error) {
    return error instanceof Problem ? error : new Problem({ detail: String(error) });
  }
}

/** A request to which no answer came from the service. It may have been carried out all the same. */
export class Outage extends Problem {}

/**
 * Builds the full URL of an API route. Parameters that the path names, such as `{id}`, are filled
 * in, and the others go into the query.
 * @param {string} path
 * @param {unknown} [params]
 */
export function apiUrl(path, params) {
  /** @type {Record<string, unknown>} */
  const queryParams = Object.assign({}, params);
  const filledPath = path.replace(/\{(\w+)\}/g, (_, name) => {
    const value = encodeURIComponent(String(queryParams[name]));
    delete queryParams[name];
    return value;
  });
  return new URL(`api/v1${filledPath}${queryString(queryParams)}`, location.href).href;
}

/**
 * Sends a request with the session's token. It throws a `Problem` unless the request succeeds, and
 * marks the session as refused if the service rejects the token.
 * @param {string} url
 * @param {RequestInit} [init]
 */
export async function request(url, init = {}) {
  const { token } = session;
  const headers = { ...init.headers, authorization: `Bearer ${encodeURI(token)}` };
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new Outage({
      detail: "The service does not answer.",
      help: "Check that `ranksweep serve` is running, and that your tunnel is open.",
    });
  });
  if (response.ok) {
    lastSuccess.at = performance.now();
    return response;
  }
  if (response.status === UNAUTHORIZED && token === session.token) {
    session.isRefused = true;
    redraw();
  }
  const isFromService = response.headers.get("content-type") === "application/problem+json";
  if (isFromService) throw new Problem(await response.json());
  throw new Outage({ detail: `A proxy answered with status ${response.status}.` });
}

/**
 * Calls an API route, and returns its answer as parsed JSON or as text. A payload that is an object
 * is sent as JSON, and a string or a file is sent unchanged.
 * @template {Method} M
 * @template {PathFor<M>} P
 * @param {M} method
 * @param {P} path
 * @param {Params<Paths[P][M]>} [params]
 * @param {Payload<Paths[P][M]>} [payload]
 * @param {{headers?: Record<string, string>, signal?: AbortSignal}} [options]
 * @returns {Promise<Answer<Paths[P][M]>>}
 */
export async function call(method, path, params, payload, { headers, signal } = {}) {
  const isJson = typeof payload === "object" && !(payload instanceof Blob);
  const response = await request(apiUrl(path, params), {
    method: method.toUpperCase(),
    signal,
    headers: { ...headers, "content-type": isJson ? "application/json" : "text/plain" },
    body: isJson ? JSON.stringify(payload) : /** @type {BodyInit} */ (payload),
  });
  const answersJson = response.headers.get("content-type") === "application/json";
  return answersJson ? response.json() : /** @type {never} */ (response.text());
}

/**
 * Saves a route's answer as a file. A plain link would not do, because it would need the token in
 * its address.
 * @template {Method} M
 * @template {PathFor<M>} P
 * @param {string} fileName
 * @param {M} method
 * @param {P} path
 * @param {Params<Paths[P][M]>} [params]
 */
export async function download(fileName, method, path, params) {
  const response = await request(apiUrl(path, params), { method: method.toUpperCase() });
  saveFile(fileName, await response.blob());
}

/**
 * @param {string} fileName
 * @param {Blob} content
 */
export function saveFile(fileName, content) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
