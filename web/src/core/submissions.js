// Queues experiments so that trying again, after an answer was lost, gives no second one.

import { apiUrl, call, Problem } from "./api.js";

/** The submission that got no answer is kept with the tab, so that it outlasts a reload. */
const STORAGE_KEY = `ranksweep unanswered ${location.pathname}`;

/** In milliseconds. Whoever submits the same after a longer time means to run it anew. */
const LONGEST_RETRY = 30 * 60_000;

/**
 * Calls a route that queues an experiment. If the same request was left unanswered before, it is
 * sent with the same `Idempotency-Key`.
 * @template {"/experiments" | "/experiments/{id}/rerun" | "/bisections"} P
 * @param {P} path
 * @param {Params<Paths[P]["post"]>} params
 * @param {Payload<Paths[P]["post"]>} [source]
 */
export async function submitOnce(path, params, source) {
  const request = `${apiUrl(path, params)}\n${source}`;
  const earlier = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");
  const isRetry = earlier?.request === request && Date.now() - earlier.sentAt < LONGEST_RETRY;
  const key = isRetry ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ request, key, sentAt: Date.now() }));
  try {
    const headers = { "idempotency-key": key };
    const experiment = await call("post", path, params, source, { headers });
    sessionStorage.removeItem(STORAGE_KEY);
    return experiment;
  } catch (error) {
    if (!Problem.from(error).isPassing) sessionStorage.removeItem(STORAGE_KEY);
    throw error;
  }
}
