// A view keeps its whole state in the part of the address after `#`. That works under any sub-path
// of a proxy.

import { redraw } from "./frame.js";

/**
 * Returns the path and the query of the present address.
 * @returns {{path: string, query: Record<string, string | undefined>}}
 */
export function route() {
  const [path, ...queryParts] = location.hash.slice(1).split("?");
  const query = Object.fromEntries(new URLSearchParams(queryParts.join("?")));
  return { path: path || "/", query };
}

/**
 * Writes a query with its leading `?`, leaving out empty values. An empty query gives "".
 * @param {Record<string, unknown>} query
 */
export function queryString(query) {
  const searchParams = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    // A list repeats its key.
    for (const item of [value].flat()) {
      if (item != null && item !== "") searchParams.append(key, String(item));
    }
  }
  const text = searchParams.toString();
  return text && `?${text}`;
}

/**
 * Returns the address of a view.
 * @param {string} path
 * @param {Query} [query]
 */
export function href(path, query = {}) {
  return `#${path}${queryString(query)}`;
}

/**
 * Returns the present address with some of its query changed.
 * @param {Query} changes
 */
export function hrefWith(changes) {
  const { path, query } = route();
  return href(path, { ...query, ...changes });
}

/**
 * Goes to an address that `href` made.
 * @param {string} address
 */
export function navigate(address) {
  location.hash = address;
}

/**
 * Changes the query, and adds a step to the browser's history, so that Back undoes it.
 * @param {Query} changes
 */
export function pushQuery(changes) {
  navigate(hrefWith(changes));
}

/**
 * Changes the query without adding a step to the browser's history. This suits typing.
 * @param {Query} changes
 */
export function replaceQuery(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  redraw();
}

/** The addresses that several views link to. */
export const links = {
  /** @param {number} id */
  experiment: (id) => href(`/experiments/${id}`),
  /**
   * @param {number} id
   * @param {string} key
   * @param {Query} [query]
   */
  point: (id, key, query) => href(`/experiments/${id}/points/${key}`, query),
  /**
   * @param {number} baseline
   * @param {number} candidate
   * @param {Query} [query]
   */
  compare: (baseline, candidate, query) => href("/compare", { baseline, candidate, ...query }),
  /** @param {number} id */
  series: (id) => href(`/series/${id}`),
  /**
   * @param {number} seriesId
   * @param {number} experimentId The first experiment of the new level.
   * @param {Query} [query]
   */
  levels: (seriesId, experimentId, query) =>
    href(`/series/${seriesId}/changes/${experimentId}`, query),
  /** @param {number} id */
  alert: (id) => href(`/alerts/${id}`),
};
