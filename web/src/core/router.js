// A view's whole state is in the address after `#`, which works under any sub-path.

import { redraw } from "./frame.js";

/** @returns {{path: string, query: Record<string, string | undefined>}} */
export function route() {
  const [path, ...rest] = location.hash.slice(1).split("?");
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

/** @param {Record<string, unknown>} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text}`;
}

/** @param {string} path @param {Query} [query] */
export function href(path, query = {}) {
  return `#${path}${queryString(query)}`;
}

/** The present address with some of its query changed. @param {Query} changes */
export function hrefWith(changes) {
  const { path, query } = route();
  return href(path, { ...query, ...changes });
}

/** @param {string} address */
export function go(address) {
  location.hash = address;
}

/** Changes the query as a step that Back undoes. @param {Query} changes */
export function choose(changes) {
  go(hrefWith(changes));
}

/** Changes the query with no step of its own, as typing does. @param {Query} changes */
export function amend(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  redraw();
}

/** The addresses that several views link to. */
export const links = {
  /** @param {number} id */
  experiment: (id) => href(`/experiments/${id}`),
  /** @param {number} id @param {string} key @param {Query} [query] */
  point: (id, key, query) => href(`/experiments/${id}/points/${key}`, query),
  /** @param {number} baseline @param {number} candidate @param {Query} [query] */
  compare: (baseline, candidate, query) => href("/compare", { baseline, candidate, ...query }),
  /** @param {number} id */
  series: (id) => href(`/series/${id}`),
  /** @param {number} id */
  alert: (id) => href(`/alerts/${id}`),
};
