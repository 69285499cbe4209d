// The parts of a form, and the dialog that asks before an action.

import { Problem } from "../core/api.js";
import { h, render } from "../core/dom.js";
import { consequenceLists } from "./consequences.js";
import { applyChange } from "./messages.js";
import { problemText } from "./prose.js";

/** Milliseconds without typing before a dry run is made again. */
const TYPING_PAUSE = 200;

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
  return fieldsOf(/** @type {HTMLFormElement} */ (event.target));
}

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  const formData = new FormData(form);
  return Object.fromEntries([...formData].map(([name, value]) => [name, String(value)]));
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text] Says what the action will do.
 * @property {Child} [fields]
 * @property {string} verb The text of the button that goes ahead.
 * @property {boolean} [isDestructive]
 * @property {(answers: Record<string, string>) => Promise<Api["Consequences"]>} [dryRun] Asks what
 *   the action would remove. The user can go ahead only once that is shown.
 * @property {string} [dryRunField] The name of the field that the dry run depends on.
 */

/**
 * Opens a dialog, and does the work if the user goes ahead. If the work fails, the dialog stays
 * open and shows why.
 * @param {Question} question
 * @param {(answers: Record<string, string>) => Promise<unknown>} work Gets the fields by name.
 */
export function askInDialog(question, work) {
  const { title, text, fields, verb, isDestructive, dryRun, dryRunField } = question;
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();

  /** @type {Api["Consequences"] | undefined} */
  let consequences;
  /** The timer of the latest dry run, which tells its answer from those of earlier ones. */
  let latestDryRun = 0;

  const startDryRun = (/** @type {number} */ delay) => {
    consequences = undefined;
    draw({ isWorking: false });
    clearTimeout(latestDryRun);
    const timer = setTimeout(async () => {
      const form = /** @type {HTMLFormElement} */ (dialog.firstElementChild);
      const answer = await dryRun?.(fieldsOf(form)).catch(Problem.from);
      if (timer !== latestDryRun) return;
      if (answer instanceof Problem) return draw({ isWorking: false, problem: answer });
      consequences = answer;
      draw({ isWorking: false });
    }, delay);
    latestDryRun = timer;
  };

  const oninput = (/** @type {Event} */ event) => {
    const { name } = /** @type {HTMLInputElement} */ (event.target);
    if (name === dryRunField) startDryRun(TYPING_PAUSE);
  };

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
    const lacksDryRun = Boolean(dryRun) && !consequences;
    const form = h(
      "form",
      { onsubmit, oninput },
      h("h2", title),
      text && h("p.muted", text),
      fields,
      dryRun && !(lacksDryRun && problem) && consequenceLists(consequences),
      problem && h("p.callout.bad", { role: "alert" }, problemText(problem)),
      h(
        "div.actions",
        h("button.button", { type: "button", onclick: () => dialog.close() }, "Close"),
        h(`button.button.${verbLook}`, { disabled: isWorking || lacksDryRun }, verb),
      ),
    );
    render(dialog, form);
  };

  if (dryRun) startDryRun(0);
  else draw({ isWorking: false });
  dialog.showModal();
}
