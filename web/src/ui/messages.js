// The message that tells users how their last action went.

import { lastSuccess, Outage, Problem } from "../core/api.js";
import { h, withClass } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { refreshAll } from "../core/resources.js";
import { icon } from "./icons.js";
import { problemText } from "./prose.js";

/** Milliseconds for which a success is shown. An error stays until it is dismissed. */
const SUCCESS_LIFETIME = 5000;

const RECOVERY_TEXT =
  "The service answers again. Your last action got no answer: repeat it if it has not taken effect.";

/**
 * @typedef {object} Message
 * @property {Child} content
 * @property {boolean} isError
 * @property {number} [outageAt] When the service failed to answer, if the message says that.
 */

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

/**
 * Shows why something failed, until that is dismissed or something else is tried.
 * @param {Problem} problem
 */
export function showProblem(problem) {
  const outageAt = problem instanceof Outage ? performance.now() : undefined;
  setMessage({ content: problemText(problem), isError: true, outageAt });
}

/** Takes away the error of an earlier action, which would read as that of the next. */
export function dismissError() {
  if (shownMessage?.isError) setMessage(undefined);
}

/** Draws the area for messages. It is there even when empty, so that screen readers watch it. */
export function messageArea() {
  return h("div.messages", { role: "status" }, shownMessage && messageBox(shownMessage));
}

/** @param {Message} message */
function messageBox({ content, isError, outageAt = Infinity }) {
  const hasRecovered = lastSuccess.at > outageAt;
  const onclick = () => setMessage(undefined);
  return h(
    withClass("div.message", isError && !hasRecovered && "bad"),
    h("div", hasRecovered ? RECOVERY_TEXT : content),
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
    showProblem(Problem.from(error));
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
