// Controls that each stand for one key of the draft.

import { controlValue, h } from "../../core/dom.js";
import { redraw } from "../../core/frame.js";
import { asList, keyPathAtLine, notations, toToml } from "../../model/toml.js";
import { fileButton } from "../../ui/buttons.js";
import { selectOptions } from "../../ui/controls.js";
import { field } from "../../ui/forms.js";
import { prose } from "../../ui/prose.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */
/**
 * A key of the draft, as a field presents it.
 * @typedef {{path: Path, label: string, help?: string, defaultText?: string}} Key
 */

/**
 * Returns a function that describes keys of one table, each labelled with its name.
 * @param {Path} tablePath
 * @returns {(name: string, help: string, defaultText?: string) => Key}
 */
export function keysOf(tablePath) {
  return (name, help, defaultText) => ({
    path: [...tablePath, name],
    label: name,
    help,
    defaultText,
  });
}

/**
 * Draws fields that are folded away. The title names those of their keys that are set, since these
 * take effect unseen.
 * @param {Draft} draft
 * @param {string} title
 * @param {Key[]} keys
 * @param {Child} fields
 */
export function foldedFields(draft, title, keys, fields) {
  const setKeys = keys.filter(({ path }) => draft.valueAt(path) !== undefined);
  const setNames = setKeys.map(({ path }) => path.at(-1)).join(", ");
  return h(
    "details",
    h("summary", title, setNames && h("span.muted", ` · sets ${setNames}`)),
    h("div.fields", fields),
  );
}

/**
 * Says whether the draft's error lies on the line that sets a key.
 * @param {Draft} draft
 * @param {Key} key
 */
function isFaulty(draft, key) {
  const line = draft.problem?.details.line;
  if (!line || draft.isChecking) return false;
  return keyPathAtLine(draft.source, line) === key.path.join(".");
}

/**
 * Draws what stands below a field: the error if the key has one, and otherwise its help.
 * @param {Draft} draft
 * @param {Key} key
 */
function helpOrError(draft, key) {
  if (isFaulty(draft, key)) return h("span.fault", prose(draft.problem?.details.detail ?? ""));
  return key.help && prose(key.help);
}

/**
 * Draws a field to type a value into. Emptying it removes the key.
 * @param {Draft} draft
 * @param {Key} key
 * @param {import("../../model/toml.js").Notation} notation
 * @param {"input" | "textarea"} [tag]
 */
export function textField(draft, key, notation, tag = "input") {
  const controlName = key.path.join(".");
  const oninput = (/** @type {Event} */ event) => {
    const entered = controlValue(event);
    draft.controlInUse = controlName;
    draft.edit({ path: key.path, value: entered.trim() ? notation.read(entered) : null, entered });
  };
  const onblur = (/** @type {Event} */ event) => {
    const hasOnlyWindowLostFocus = event.target === document.activeElement;
    if (hasOnlyWindowLostFocus) return;
    draft.controlInUse = undefined;
    redraw();
  };
  const value = draft.valueAt(key.path);
  const storedText = value === undefined ? "" : notation.show(value);
  // Once the user has moved on, the field shows how the service read what was typed.
  const edit = draft.lastEditOf(key.path);
  const showsAsTyped = edit?.isWaiting || draft.controlInUse === controlName;
  const control = h(tag, {
    value: showsAsTyped ? (edit?.entered ?? storedText) : storedText,
    placeholder: key.defaultText,
    spellcheck: "false",
    autocapitalize: "off",
    "aria-invalid": isFaulty(draft, key),
    oninput,
    onblur,
  });
  return field(key.label, control, helpOrError(draft, key));
}

/**
 * Draws a field for a long text, which can also be read from a file.
 * @param {Draft} draft
 * @param {Key} key
 */
export function fileField(draft, key) {
  const readFile = async (/** @type {File} */ file) => {
    const text = await file.text();
    draft.edit({ path: key.path, value: toToml(text) });
  };
  return h(
    "div.field",
    { key: key.label },
    textField(draft, key, notations.text, "textarea"),
    fileButton("Read a file", readFile),
  );
}

/**
 * Draws a drop-down list. Its first option removes the key. A value in the text that is not among
 * the choices is listed too.
 * @param {Draft} draft
 * @param {Key} key
 * @param {(string | boolean)[]} choices
 */
export function selectField(draft, key, choices) {
  const { path, label, defaultText = "none" } = key;
  const value = String(draft.valueAt(path) ?? "");
  const onchange = (/** @type {Event} */ event) => {
    const text = controlValue(event);
    const choice = choices.find((offered) => String(offered) === text) ?? text;
    draft.edit({ path, value: text ? toToml(choice) : null });
  };
  const listedChoices = new Set([...choices.map(String), value].filter(Boolean));
  const options = selectOptions([["", defaultText], ...listedChoices]);
  const control = h("select", { "aria-label": label, value, onchange }, options);
  return field(label, control, helpOrError(draft, key));
}

/**
 * Draws one checkbox, for a key that is false by default. Unticking it removes the key.
 * @param {Draft} draft
 * @param {Key} key
 */
export function flagField(draft, key) {
  const { path, label } = key;
  const onchange = (/** @type {Event} */ event) => {
    const { checked } = /** @type {HTMLInputElement} */ (event.currentTarget);
    draft.edit({ path, value: checked ? toToml(true) : null });
  };
  const input = h("input", { type: "checkbox", checked: draft.valueAt(path) === true, onchange });
  return h(
    "div.field",
    { key: label },
    h("div.choices", h("label.choice", input, label)),
    h("small", helpOrError(draft, key)),
  );
}

/**
 * Draws a checkbox for each choice. The sweep tries every choice that is ticked.
 * @param {Draft} draft
 * @param {Key} key
 * @param {(string | boolean)[]} choices
 */
export function choicesField(draft, key, choices) {
  const { path, label, defaultText } = key;
  const givenValues = asList(draft.valueAt(path));
  // To tick the default again would add it to the choice that the user is about to tick.
  const wasLastUnticked = draft.lastEditOf(path)?.entered === "" && givenValues.length === 0;
  const tickedNames = asList(draft.valueAt(path) ?? (wasLastUnticked ? [] : defaultText)).map(
    String,
  );
  const choiceNames = choices.map(String);
  const unknownValues = givenValues.filter((value) => !choiceNames.includes(String(value)));
  const listedChoices = [...choices, ...unknownValues];
  const onchange = (/** @type {Event} */ event) => {
    const inputs = /** @type {Element} */ (event.currentTarget).querySelectorAll("input");
    const ticked = listedChoices.filter((_, index) => inputs[index].checked);
    draft.edit({ path, value: choicesToToml(ticked), entered: ticked.join() });
  };
  const checkboxes = listedChoices.map(String).map((choice) => {
    const input = h("input", { type: "checkbox", checked: tickedNames.includes(choice) });
    return h("label.choice", input, choice);
  });
  const defaultNote = wasLastUnticked && h("strong", `With none ticked: ${defaultText}. `);
  return h(
    "div.field",
    { key: label, role: "group", "aria-label": label },
    h("span", label),
    h("div.choices", { onchange }, checkboxes),
    h("small", defaultNote, helpOrError(draft, key)),
  );
}

/**
 * Writes one choice as a value, and several as a list. For none it returns null, which removes the
 * key.
 * @param {(string | boolean)[]} choices
 */
function choicesToToml(choices) {
  if (choices.length === 0) return null;
  return toToml(choices.length === 1 ? choices[0] : choices);
}
