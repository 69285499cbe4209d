// Server-sent events, read with `fetch` because `EventSource` cannot send the token in a header.

import { address, request } from "./api.js";
import { redraw } from "./frame.js";
import { notice } from "./resources.js";
import { session } from "./session.js";

/** Milliseconds before each attempt to reconnect. */
const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 5000;

/** The service sends a comment every 15 seconds, so a longer silence is a dead tunnel. */
const LONGEST_SILENCE = 45_000;

export const connection = { isLost: false };

let listening = new AbortController();

/** Starts afresh. A hidden tab does not listen: browsers allow a host only six connections. */
export async function listen() {
  listening.abort();
  listening = new AbortController();
  const { signal } = listening;
  let pause = FIRST_PAUSE;
  while (!signal.aborted && !document.hidden && session.token && !session.isRefused) {
    await read(signal).catch(() => {});
    if (signal.aborted) return;
    pause = connection.isLost ? Math.min(2 * pause, LONGEST_PAUSE) : FIRST_PAUSE;
    setLost(true);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** @param {AbortSignal} signal */
async function read(signal) {
  const { body } = await request(address("/events"), { signal });
  if (!body) return;
  setLost(false);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) notice(JSON.parse(line.slice("data:".length)));
    }
  }
}

/** @param {boolean} isLost */
function setLost(isLost) {
  connection.isLost = isLost;
  redraw();
}
