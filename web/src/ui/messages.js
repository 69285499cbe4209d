// The message that tells users how their last action went.

import { Problem } from "../core/api.js";
import { h, withClass } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { refreshAll } from "../core/resources.js";
import { icon } from "./icons.js";
import { problemText } from "./prose.js";

/** Milliseconds for which a success is shown. An error stays until it is dismissed. */
const SUCCESS_LIFETIME = 5000;

/** @typedef {{content: Child, isError: boolean}} Message */

/** @type {Message | undefined} */
let shownMessage;

/** @param {Message | undefined} message */
function setMessage(message) {
  shownMessage = message;
  redraw();
}

/**
 * Shows a message of success for a few seconds.
 * @param {string} content
 */
export function showMessage(content) {
  const message = { content, isError: false };
  setMessage(message);
  setTimeout(() => {
    if (shownMessage === message) setMessage(undefined);
  }, SUCCESS_LIFETIME);
}

/** Draws the area for messages. It is there even when empty, so that screen readers watch it. */
export function messageArea() {
  return h("div.messages", { role: "status" }, shownMessage && messageBox(shownMessage));
}

/** @param {Message} message */
function messageBox({ content, isError }) {
  const onclick = () => setMessage(undefined);
  return h(
    withClass("div.message", isError && "bad"),
    h("div", content),
    h("button.button.quiet", { type: "button", "aria-label": "Dismiss", onclick }, icon("cross")),
  );
}

/**
 * Does some work. If the work throws, the error is shown as a message and not passed on.
 * @param {() => unknown} work
 */
export async function reportingErrors(work) {
  try {
    await work();
  } catch (error) {
    setMessage({ content: problemText(Problem.from(error)), isError: true });
  }
}

/**
 * Waits for a request that changes something, refreshes the page, and returns the answer.
 * @template T
 * @param {Promise<T>} pendingRequest
 * @param {string} [successMessage]
 */
export async function applyChange(pendingRequest, successMessage) {
  const answer = await pendingRequest;
  refreshAll();
  if (successMessage) showMessage(successMessage);
  return answer;
}
