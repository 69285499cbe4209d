// The form's fields for tuning: the settings that a sweep varies, and `[best]`.

import { h } from "../../core/dom.js";
import { notations } from "../../model/toml.js";
import { button } from "../../ui/buttons.js";
import { card } from "../../ui/layout.js";
import { foldedFields, keysOf, textField } from "./fields.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** The keys of a sweep that give settings, unless its kernel has a parameter of that name. */
const SETTINGS = [
  { name: "mca", help: "Such as `{ btl_vader_eager_limit = [4096, 65536] }`.", isTable: true },
  { name: "env", help: 'Such as `{ OMP_PLACES = ["cores", "threads"] }`.', isTable: true },
  { name: "bind", help: "Bindings to try, such as `core, none`.", isTable: false },
  { name: "build", help: "Builds of a program to try.", isTable: false },
];

/**
 * Lists the keys under which a sweep of this kernel gives settings.
 * @param {Api["KernelInfo"] | undefined} kernel
 */
export function settingKeys(kernel) {
  const names = SETTINGS.map(({ name }) => name);
  return names.filter((name) => !kernel?.params.some((param) => param.name === name));
}

/**
 * @param {Draft} draft
 * @param {import("./draft.js").Path} sweepPath
 * @param {Api["KernelInfo"] | undefined} kernel
 */
export function settingFields(draft, sweepPath, kernel) {
  const key = keysOf(sweepPath);
  const settings = SETTINGS.filter(({ name }) => settingKeys(kernel).includes(name));
  const fields = settings.map(({ name, help, isTable }) => {
    const labelledKey = { ...key(name, help), label: `swept ${name}` };
    return textField(draft, labelledKey, isTable ? notations.value : notations.swept);
  });
  const keys = settings.map(({ name, help }) => key(name, help));
  return foldedFields(draft, "Settings to try", keys, fields);
}

/** @param {Draft} draft */
export function bestCard(draft) {
  const key = keysOf(["best"]);
  const over = key("over", "The axes to find the best of, such as `algorithm, bind`.");
  const metric = { ...key("metric", "What decides.", "the primary one"), label: "deciding metric" };
  const defaults = key("defaults", "`false` does not measure the defaults.", "true");
  const fields = h(
    "div.fields",
    textField(draft, over, notations.swept),
    textField(draft, metric, notations.text),
    textField(draft, defaults, notations.value),
  );
  const remove = () => draft.edit({ path: ["best"], value: null });
  const isSearching = draft.valueAt(["best"]) !== undefined;
  return card("Best", fields, isSearching && button("No search", remove, { look: "quiet" }));
}
