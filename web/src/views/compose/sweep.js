// A sweep's part of the form, with a field for each parameter that its kernel declares.

import { controlValue, h } from "../../core/dom.js";
import { showValue } from "../../model/axes.js";
import { asList, notations, toToml } from "../../model/toml.js";
import { button } from "../../ui/buttons.js";
import { selectOptions } from "../../ui/controls.js";
import { field } from "../../ui/forms.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import {
  choicesField,
  fileField,
  flagField,
  foldedFields,
  keysOf,
  selectField,
  textField,
} from "./fields.js";
import { settingFields, settingKeys } from "./tuning.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @typedef {import("./draft.js").Path} Path */

const PLACEMENT_HELP = {
  nodes: "Any two of ranks, nodes and ranks per node give the third.",
  ranks_per_node: "Ranks on each node.",
  threads: "Cores per rank, and `OMP_NUM_THREADS`.",
};

/** These keys mean the same for every kernel, so they stay when the kernel is changed. */
const COMMON_KEYS = [
  "kernel",
  "name",
  "ranks",
  ...Object.keys(PLACEMENT_HELP),
  "scaling",
  "each",
  "pairs_per_host",
  "variants",
];

/** A kernel's parameter with one of these names must be written under `params`. */
const RESERVED_KEYS = [...COMMON_KEYS, "params", "zip", "derive", "exclude"];

/** @type {Record<string, string>} */
const UNIT_HELP = { size: "Bytes, or such as 8KiB.", duration: "Seconds, or such as 5ms." };

/**
 * @param {Draft} draft
 * @param {number} sweepIndex
 * @param {Api["KernelList"]} catalog
 */
export function sweepCard(draft, sweepIndex, catalog) {
  const sweepPath = ["sweep", sweepIndex];
  const kernelName = draft.valueAt([...sweepPath, "kernel"]);
  const kernel = findKernel(draft, catalog, kernelName);
  const key = keysOf(sweepPath);
  const advice =
    "Give one value, a list such as `1, 2, 4`, or a range such as `64 to 4096 times 2`.";
  const content = [
    kernelField(draft, sweepPath, catalog, kernel),
    h("p.muted", prose(advice)),
    h(
      "div.fields",
      textField(draft, key("ranks", "MPI ranks."), notations.swept),
      kernel?.params.map((param) => paramField(draft, sweepPath, param)),
    ),
    togetherField(draft, sweepPath, catalog, kernel),
    rarerFields(draft, sweepPath),
    settingFields(draft, sweepPath, kernel),
  ];

  const isOnlySweep = asList(draft.valueAt(["sweep"])).length === 1;
  if (isOnlySweep) return card("Sweep", content);
  const remove = () => draft.edit({ path: sweepPath, value: null });
  const label = `Remove sweep ${sweepIndex + 1}`;
  const removeButton = button("Remove", remove, { icon: "bin", look: "quiet", label });
  return card(`Sweep ${sweepIndex + 1}`, content, removeButton);
}

/**
 * Looks a kernel up in the catalog. A program of the experiment's own file hides that of its name.
 * @param {Draft} draft
 * @param {Api["KernelList"]} catalog
 * @param {string} kernelName
 */
function findKernel(draft, { kernels }, kernelName) {
  if (draft.valueAt(["programs", kernelName]) !== undefined) return undefined;
  return kernels.find(({ name }) => name === kernelName);
}

/**
 * Says whether a kernel is the worker's, since only those can measure points `together`.
 * @param {Api["KernelList"]} catalog
 * @param {Api["KernelInfo"]} [kernel]
 */
function canShareLaunches({ programs = [] }, kernel) {
  return kernel !== undefined && !programs.includes(kernel.name);
}

/**
 * Draws the checkbox for shared launches. A program has it only while it is ticked, so that the key
 * can be removed, and never if the key means a parameter.
 * @param {Draft} draft
 * @param {Path} sweepPath
 * @param {Api["KernelList"]} catalog
 * @param {Api["KernelInfo"]} [kernel]
 */
function togetherField(draft, sweepPath, catalog, kernel) {
  if (!kernel || kernel.params.some(({ name }) => name === "together")) return null;
  const isTicked = draft.valueAt([...sweepPath, "together"]) === true;
  if (!isTicked && !canShareLaunches(catalog, kernel)) return null;
  const help = "One launch a round for all points that can share one. Not for programs.";
  return flagField(draft, keysOf(sweepPath)("together", help));
}

/**
 * @param {Draft} draft
 * @param {Path} sweepPath
 */
function rarerFields(draft, sweepPath) {
  const key = keysOf(sweepPath);
  const placementKeys = Object.entries(PLACEMENT_HELP).map((entry) => key(...entry));
  const scaling = key("scaling", "Adds speed-up and efficiency.");
  const each = key("each", "Repeats each point on every host or pair.");
  const pairsHelp = 'With `each = "pair"`, takes this many pairs for each host.';
  const pairs = key("pairs_per_host", pairsHelp, "all pairs");
  const variants = key("variants", "The variants that apply.", "all");
  const name = key("name", "What reports call its points.");
  const expressionKeys = [
    key("derive", 'Values worked out from others: `{ ny = "nx" }`.'),
    key("exclude", "Leaves points out: `ranks > 1 && nx < 64`."),
    key("zip", "Values that move together: `{ a = [1, 2], b = [8, 4] }`."),
  ];
  const keys = [...placementKeys, scaling, each, pairs, variants, name, ...expressionKeys];
  return foldedFields(draft, "Placement, scaling and expressions", keys, [
    placementKeys.map((placementKey) => textField(draft, placementKey, notations.swept)),
    selectField(draft, scaling, ["strong", "weak"]),
    selectField(draft, each, ["node", "pair"]),
    textField(draft, pairs, notations.value),
    textField(draft, variants, notations.names),
    textField(draft, name, notations.text),
    expressionKeys.map((expressionKey) => textField(draft, expressionKey, notations.value)),
  ]);
}

/**
 * Lists the keys of a sweep that mean the same for two kernels.
 * @param {Api["KernelList"]} catalog
 * @param {(Api["KernelInfo"] | undefined)[]} kernels
 */
function keysInCommon(catalog, kernels) {
  const isSettingOfBoth = (/** @type {string} */ key) =>
    kernels.every((kernel) => settingKeys(kernel).includes(key));
  // A build belongs to one program, while the other settings suit any kernel.
  const settings = settingKeys(undefined).filter((key) => key !== "build" && isSettingOfBoth(key));
  const bothShareLaunches = kernels.every((kernel) => canShareLaunches(catalog, kernel));
  return [...COMMON_KEYS, ...settings, ...(bothShareLaunches ? ["together"] : [])];
}

/**
 * Draws the choice of kernel. Choosing another removes the old kernel's keys, which the new one
 * would refuse.
 * @param {Draft} draft
 * @param {Path} sweepPath
 * @param {Api["KernelList"]} catalog
 * @param {Api["KernelInfo"]} [chosenKernel]
 */
function kernelField(draft, sweepPath, catalog, chosenKernel) {
  const onchange = (/** @type {Event} */ event) => {
    const sweepKeys = Object.keys(draft.valueAt(sweepPath) ?? {});
    const newName = controlValue(event);
    const keptKeys = keysInCommon(catalog, [chosenKernel, findKernel(draft, catalog, newName)]);
    const oldKernelKeys = sweepKeys.filter((key) => !keptKeys.includes(key));
    const removals = oldKernelKeys.map((key) => ({ path: [...sweepPath, key], value: null }));
    draft.edit({ path: [...sweepPath, "kernel"], value: toToml(newName) }, ...removals);
  };
  const kernelNames = catalog.kernels.map(({ name }) => name);
  const fileProgramNames = Object.keys(draft.valueAt(["programs"]) ?? {});
  const names = [...new Set([...fileProgramNames, ...kernelNames])];
  const value = String(draft.valueAt([...sweepPath, "kernel"]) ?? "");
  const options = selectOptions(names.includes(value) ? names : [value, ...names]);
  const control = h("select", { "aria-label": "kernel", value, onchange }, options);
  const help = fileProgramNames.includes(value)
    ? "A program from the experiment's own file. Its parameters are set in the text."
    : chosenKernel && prose(chosenKernel.summary);
  return field("kernel", control, help);
}

/**
 * Draws the field that suits a parameter's kind. It is disabled if `derive` or `zip` sets the
 * parameter.
 * @param {Draft} draft
 * @param {Path} sweepPath
 * @param {Api["ParamInfo"]} param
 */
function paramField(draft, sweepPath, param) {
  const settingKey = keyThatSets(draft, sweepPath, param.name);
  if (settingKey) {
    const control = h("input", { disabled: true, placeholder: `set by ${settingKey}` });
    return field(param.name, control, prose(param.help));
  }

  const key = paramKey(draft, sweepPath, param);
  const { kind } = param;
  switch (kind.type) {
    case "choice":
      return choicesField(draft, key, kind.values);
    case "flag":
      return choicesField(draft, key, [false, true]);
    case "text":
      return kind.file ? fileField(draft, key) : textField(draft, key, notations.value);
    default:
      return textField(draft, key, notations.swept);
  }
}

/**
 * Returns `derive` or `zip` if that part of a sweep sets a parameter, and otherwise undefined.
 * @param {Draft} draft
 * @param {Path} sweepPath
 * @param {string} paramName
 */
function keyThatSets(draft, sweepPath, paramName) {
  return ["derive", "zip"].find((key) => {
    const tables = asList(draft.valueAt([...sweepPath, key]));
    return tables.some((table) => Object.hasOwn(table ?? {}, paramName));
  });
}

/**
 * Describes a parameter's key. It lies under `params` if its name is reserved, or if the text
 * already has it there.
 * @param {Draft} draft
 * @param {Path} sweepPath
 * @param {Api["ParamInfo"]} param
 * @returns {import("./fields.js").Key}
 */
function paramKey(draft, sweepPath, { name, help, kind, default: defaultValue }) {
  const nestedPath = [...sweepPath, "params", name];
  const wasNested = draft.lastEditOf(nestedPath)?.entered !== undefined;
  const isNested =
    RESERVED_KEYS.includes(name) || draft.valueAt(nestedPath) !== undefined || wasNested;
  return {
    path: isNested ? nestedPath : [...sweepPath, name],
    label: name,
    help: [help, UNIT_HELP[kind.type]].filter(Boolean).join(" "),
    defaultText: defaultValue == null ? "required" : showValue(kind, defaultValue),
  };
}
