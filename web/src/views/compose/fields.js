// Controls that each stand for one key of the draft.

import { h, typed } from "../../core/dom.js";
import { asList, notations, pathAt, toToml } from "../../model/toml.js";
import { fileButton, options } from "../../ui/controls.js";
import { field, prose } from "../../ui/feedback.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */
/** @typedef {{path: Path, label: string, help?: string, usual?: string}} Key `usual` is its default. */

/** Its error, if the draft's lies on its line, or else its help. @param {Draft} draft @param {Key} key */
function remark({ source, problem, isChecking }, { path, help }) {
  const { line, detail = "" } = problem?.found ?? {};
  const at = line && !isChecking && pathAt(source, line);
  const isFaulty = at === path.join(".");
  return { isFaulty, text: isFaulty ? h("span.fault", prose(detail)) : help && prose(help) };
}

/** An empty field leaves its key out. @param {Draft} draft @param {Key} key @param {import("../../model/toml.js").Notation} notation */
export function textField(draft, key, notation, tag = "input") {
  const { path, label, usual } = key;
  const value = draft.valueAt(path);
  const { isFaulty, text } = remark(draft, key);
  const oninput = (/** @type {Event} */ event) =>
    draft.edit({ path, value: typed(event).trim() ? notation.read(typed(event)) : null });
  const control = h(tag, {
    value: value === undefined ? "" : notation.show(value),
    placeholder: usual,
    spellcheck: "false",
    autocapitalize: "off",
    "aria-invalid": isFaulty,
    oninput,
  });
  return field(label, control, text);
}

/** @param {Draft} draft @param {Key} key */
export function fileField(draft, key) {
  const load = async (/** @type {File} */ file) =>
    draft.edit({ path: key.path, value: toToml(await file.text()) });
  return h(
    "div.field",
    { key: key.label },
    textField(draft, key, notations.text, "textarea"),
    fileButton("Read a file", load),
  );
}

/** @param {Draft} draft @param {Key} key @param {string[]} choices */
export function selectField(draft, key, choices) {
  const { path, label, usual = "none" } = key;
  const value = String(draft.valueAt(path) ?? "");
  const onchange = (/** @type {Event} */ event) =>
    draft.edit({ path, value: typed(event) ? toToml(typed(event)) : null });
  const all = options([["", usual], ...new Set([...choices, value].filter(Boolean))]);
  return field(
    label,
    h("select", { "aria-label": label, value, onchange }, all),
    remark(draft, key).text,
  );
}

/** Each choice that is ticked is swept. @param {Draft} draft @param {Key} key @param {(string | boolean)[]} choices */
export function choicesField(draft, key, choices) {
  const { path, label, usual } = key;
  const given = asList(draft.valueAt(path) ?? usual).map(String);
  const onchange = (/** @type {Event} */ event) => {
    const boxes = /** @type {Element} */ (event.currentTarget).querySelectorAll("input");
    const ticked = choices.filter((_, index) => boxes[index].checked);
    const value = ticked.length === 0 ? undefined : ticked.length === 1 ? ticked[0] : ticked;
    draft.edit({ path, value: value === undefined ? null : toToml(value) });
  };
  const box = (/** @type {string | boolean} */ choice) =>
    h(
      "label.choice",
      h("input", { type: "checkbox", checked: given.includes(String(choice)) }),
      String(choice),
    );
  return h(
    "div.field",
    { key: label, role: "group", "aria-label": label },
    h("span", label),
    h("div.choices", { onchange }, choices.map(box)),
    h("small", remark(draft, key).text),
  );
}
