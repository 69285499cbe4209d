// The parts of a form, and the dialog that asks before an action.

import { Problem } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { applyChange } from "./messages.js";
import { problemText } from "./prose.js";

/**
 * Draws a form control with its label, and with help below it.
 * @param {string} label
 * @param {VNode} control
 * @param {Child} [help]
 */
export function field(label, control, help) {
  return h(
    "div.field",
    { key: label },
    h("label", h("span", label), control),
    help && h("small", help),
  );
}

/**
 * Returns the fields of a submitted form as text, by their names.
 * @param {SubmitEvent} event
 */
export function submittedFields(event) {
  const formData = new FormData(/** @type {HTMLFormElement} */ (event.target));
  return Object.fromEntries([...formData].map(([name, value]) => [name, String(value)]));
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text] Says what the action will do.
 * @property {Child} [fields]
 * @property {string} verb The text of the button that goes ahead.
 * @property {boolean} [isDestructive]
 */

/**
 * Opens a dialog, and does the work if the user goes ahead. If the work fails, the dialog stays
 * open and shows why.
 * @param {Question} question
 * @param {(answers: Record<string, string>) => Promise<unknown>} work Gets the fields by name.
 */
export function askInDialog({ title, text, fields, verb, isDestructive }, work) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();

  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    draw({ isWorking: true });
    try {
      await applyChange(work(submittedFields(event)));
      dialog.close();
    } catch (error) {
      draw({ isWorking: false, problem: Problem.from(error) });
    }
  };

  /** @param {{isWorking: boolean, problem?: Problem}} state */
  const draw = ({ isWorking, problem }) => {
    const verbLook = isDestructive ? "danger" : "primary";
    const form = h(
      "form",
      { onsubmit },
      h("h2", title),
      text && h("p.muted", text),
      fields,
      problem && h("p.callout.bad", { role: "alert" }, problemText(problem)),
      h(
        "div.actions",
        h("button.button", { type: "button", onclick: () => dialog.close() }, "Close"),
        h(`button.button.${verbLook}`, { disabled: isWorking }, verb),
      ),
    );
    render(dialog, form);
  };

  draw({ isWorking: false });
  dialog.showModal();
}
