// What the user is told about their own actions: messages, and dialogs that ask first.

import { Problem } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { refresh } from "../core/resources.js";
import { capital } from "../model/format.js";
import { icon } from "./icons.js";

/** Milliseconds. An error stays until it is dismissed. */
const MESSAGE_LIFE = 5000;

/** @typedef {{content: Child, isError: boolean}} Message */

/** @type {Message | undefined} */
let message;

/** @param {Message | undefined} next */
function show(next) {
  message = next;
  redraw();
}

/** @param {string} content */
export function tell(content) {
  const own = { content, isError: false };
  show(own);
  setTimeout(() => message === own && show(undefined), MESSAGE_LIFE);
}

export function messageArea() {
  const dismiss = { type: "button", "aria-label": "Dismiss", onclick: () => show(undefined) };
  return h(
    "div.messages",
    { role: "status" },
    message &&
      h(
        `div.message${message.isError ? ".bad" : ""}`,
        h("div", message.content),
        h("button.button.quiet", dismiss, icon("cross")),
      ),
  );
}

/** Does work, and says so if it fails. @param {() => unknown} work */
export async function act(work) {
  try {
    await work();
  } catch (error) {
    show({ content: explain(Problem.from(error)), isError: true });
  }
}

/** Shows the effect of a change once it is made. @template T @param {Promise<T>} change @param {string} [done] */
export async function changing(change, done) {
  const answer = await change;
  refresh();
  if (done) tell(done);
  return answer;
}

/** The service's messages put names between backticks. @param {string} text */
export function prose(text) {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

/** @param {Problem} problem */
export function explain({ found: { detail = "", help, line } }) {
  return [
    h("strong", prose(line ? `Line ${line}: ${detail}` : capital(detail))),
    help && h("span.help", prose(capital(help))),
  ];
}

/**
 * Asks in a dialog, which stays open with the reason if the work fails.
 * @param {{title: string, text?: string, fields?: Child, verb: string, isDestructive?: boolean}} question
 * @param {(answers: Record<string, string>) => Promise<unknown>} work Gets the fields by name.
 */
export function ask({ title, text, fields, verb, isDestructive }, work) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();

  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    draw(true);
    try {
      await changing(work(answersOf(event)));
      dialog.close();
    } catch (error) {
      draw(false, Problem.from(error));
    }
  };
  /** @param {boolean} disabled @param {Problem} [problem] */
  const draw = (disabled, problem) => {
    const buttons = h(
      "div.actions",
      h("button.button", { type: "button", onclick: () => dialog.close() }, "Close"),
      h(`button.button.${isDestructive ? "danger" : "primary"}`, { disabled }, verb),
    );
    const failure = problem && h("p.callout.bad", { role: "alert" }, explain(problem));
    render(
      dialog,
      h("form", { onsubmit }, h("h2", title), text && h("p.muted", text), fields, failure, buttons),
    );
  };
  draw(false);
  dialog.showModal();
}

/** A submitted form's text fields. @param {SubmitEvent} event */
export function answersOf(event) {
  const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

/** A labelled part of a form. @param {string} label @param {VNode} control @param {Child} [help] */
export function field(label, control, help) {
  return h(
    "div.field",
    { key: label },
    h("label", h("span", label), control),
    help && h("small", help),
  );
}
