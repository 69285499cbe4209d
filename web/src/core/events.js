// Server-sent events, read with `fetch` because `EventSource` cannot send the token in a header.

import { apiUrl, request } from "./api.js";
import { redraw } from "./frame.js";
import { markStale } from "./resources.js";
import { session } from "./session.js";
import { snapshot } from "./snapshot.js";

/** Milliseconds before reconnecting. The pause doubles with each failure, up to the longest. */
const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 5000;

/**
 * In milliseconds. The service sends a comment every 15 seconds, so a longer silence means that the
 * connection is dead.
 */
const LONGEST_SILENCE = 45_000;

export const connection = { isLost: false };

let currentListener = new AbortController();

/**
 * Stops any earlier listener, then listens for the service's events and reconnects whenever the
 * stream ends. A hidden tab does not listen, because browsers allow only six connections to a host.
 */
export async function listenForEvents() {
  if (snapshot) return;
  currentListener.abort();
  currentListener = new AbortController();
  const { signal } = currentListener;
  let retryPause = FIRST_PAUSE;
  while (!signal.aborted && !document.hidden && session.token && !session.isRefused) {
    // A stream that fails is treated like one that ends: both lead to another attempt.
    await readEventStream(signal).catch(() => {});
    if (signal.aborted) return;
    retryPause = connection.isLost ? Math.min(2 * retryPause, LONGEST_PAUSE) : FIRST_PAUSE;
    setLost(true);
    await new Promise((resolve) => setTimeout(resolve, retryPause));
  }
}

/**
 * Reads events until the stream ends or falls silent, and marks the resources that they affect as
 * stale.
 * @param {AbortSignal} signal
 */
async function readEventStream(signal) {
  // Firefox's cache would make a second tab wait for the first one's stream.
  const { body } = await request(apiUrl("/events"), { signal, cache: "no-store" });
  if (!body) return;
  setLost(false);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  while (true) {
    const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE);
    const { value: chunk, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (unfinishedLine + chunk).split("\n");
    unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) markStale(JSON.parse(line.slice("data:".length)));
    }
  }
}

/** @param {boolean} isLost */
function setLost(isLost) {
  connection.isLost = isLost;
  redraw();
}
