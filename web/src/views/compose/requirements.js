// The form's card for `[[require]]`.

import { h } from "../../core/dom.js";
import { asList, notations, toToml } from "../../model/toml.js";
import { button } from "../../ui/buttons.js";
import { card } from "../../ui/layout.js";
import { keysOf, selectField, textField } from "./fields.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** A set that was written from a run can have hundreds, which are easier to edit as text. */
const MOST_IN_FORM = 20;

/**
 * @param {Draft} draft
 * @param {Api["KernelList"]} catalog
 */
export function requirementsCard(draft, { kernels, row_keys: rowKeysByProgram }) {
  const sweptNames = asList(draft.valueAt(["sweep"])).map((sweep) => sweep?.kernel);
  const isOwnProgram = (/** @type {string} */ name) =>
    draft.valueAt(["programs", name]) !== undefined;
  const sweptKernels = kernels.filter(
    ({ name }) => sweptNames.includes(name) && !isOwnProgram(name),
  );
  const metricNames = sweptKernels.flatMap(({ metrics }) => metrics.map(({ name }) => name));
  const offer = {
    // The catalog does not know the metrics of a program from the experiment's own file.
    metricNames: sweptNames.some(isOwnProgram) ? null : metricNames,
    rowKeys: [...new Set(sweptKernels.flatMap(({ name }) => rowKeysByProgram?.[name] ?? []))],
  };
  const requirements = asList(draft.valueAt(["require"]));
  const add = () =>
    draft.edit({
      path: ["require", requirements.length, "metric"],
      value: toToml(metricNames[0] ?? ""),
    });
  const hiddenCount = requirements.length - MOST_IN_FORM;
  const content = [
    requirements.length === 0 &&
      h("p.muted", "A requirement holds a metric to absolute limits. A miss fails the gate."),
    requirements.slice(0, MOST_IN_FORM).map((_, index) => fieldsOf(draft, index, offer)),
    hiddenCount > 0 && h("p.muted", `The text has ${hiddenCount} more.`),
  ];
  const addButton = hiddenCount < 0 && button("Add a requirement", add, { icon: "plus" });
  return card("Requirements", content, addButton);
}

/**
 * @param {Draft} draft
 * @param {number} index
 * @param {{metricNames: string[] | null, rowKeys: string[]}} offer Without names, the metric is typed.
 */
function fieldsOf(draft, index, { metricNames, rowKeys }) {
  const path = ["require", index];
  const key = keysOf(path);
  const title = `Requirement ${index + 1}`;
  const removeButton = button("Remove", () => draft.edit({ path, value: null }), {
    icon: "bin",
    look: "quiet",
    label: `Remove requirement ${index + 1}`,
  });
  const metricKey = key("metric", "What must keep the limits.");
  const whereHelp = "Such as `size == 4MiB && machine == 'alps'`.";
  const rowsHelp = rowKeys.length > 0 ? ` Rows have the keys: ${rowKeys.join(", ")}.` : "";
  const textKeys = [
    key("where", whereHelp + rowsHelp, "every point"),
    key("min", "Such as `10 GB/s`."),
    key("max", "Such as `2 us`."),
    key("near", "In place of `min` and `max`."),
    key("within", "How close to `near`, such as `5%`."),
  ];
  return h(
    "div.stack",
    { key: title, role: "group", "aria-label": title },
    h("div.card-header", h("h3", title), removeButton),
    h(
      "div.fields",
      metricNames
        ? selectField(draft, metricKey, metricNames)
        : textField(draft, metricKey, notations.text),
      textKeys.map((textKey) => textField(draft, textKey, notations.text)),
    ),
  );
}
