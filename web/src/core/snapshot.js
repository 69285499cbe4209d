// An HTML report or a published site is this dashboard with recorded answers in place of a service.
// `runner/src/http/snapshot` records them.

import { Problem } from "./api.js";
import { queryString } from "./router.js";
import { narrowedAnswer } from "./snapshot-filters.js";

const NOT_FOUND = 404;

/**
 * @typedef {object} Snapshot
 * @property {string} start The address of the view that it opens with.
 * @property {number[] | null} experiments Those of a report. A site has null.
 * @property {Record<string, string>} places For each address, the id of the element or the path of
 *   the script that holds its answer.
 */

/**
 * Is null where a service answers.
 * @type {Snapshot | null}
 */
export const snapshot = JSON.parse(document.getElementById("snapshot")?.textContent ?? "null");

const placesByAddress = new Map(
  Object.entries(snapshot?.places ?? {}).map(([address, place]) => [canonical(address), place]),
);

/**
 * Writes an address so that neither the order nor the encoding of its query matters.
 * @param {string} address
 */
function canonical(address) {
  const [path, query] = address.split("?");
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return `${path}?${parameters}`;
}

/**
 * Returns what the service answered to a GET route. It throws a `Problem` if that is not recorded.
 * @param {string} route
 * @param {Record<string, unknown>} params
 * @returns {Promise<any>}
 */
export function recordedAnswer(route, { id, ...query }) {
  const path = route.replace("{id}", String(id));
  return narrowedAnswer(route, query, (recordedQuery) => read(path + queryString(recordedQuery)));
}

/** @param {string} address */
async function read(address) {
  const place = placesByAddress.get(canonical(address));
  if (!place) {
    throw new Problem({
      status: NOT_FOUND,
      detail: `This is not part of this ${snapshot?.experiments ? "report" : "site"}.`,
      help: "The dashboard of the service that it came from has everything.",
    });
  }
  return JSON.parse(document.getElementById(place)?.textContent ?? (await loadScript(place)));
}

/**
 * Returns the JSON that one of a site's scripts leaves on its own element.
 * @param {string} path
 * @returns {Promise<string>}
 */
function loadScript(path) {
  const script = document.head.appendChild(document.createElement("script"));
  const loading = new Promise((resolve, reject) => {
    script.onload = () => resolve(Reflect.get(script, "json"));
    script.onerror = () => {
      const help = "Reload the page: the site may have been published again.";
      reject(new Problem({ status: NOT_FOUND, detail: "The data could not be loaded.", help }));
    };
    script.src = path;
  });
  return loading.finally(() => script.remove());
}
