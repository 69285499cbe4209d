// A sweep's part of the form, made from what its kernel says of itself.

import { h, typed } from "../../core/dom.js";
import { showValue } from "../../model/axes.js";
import { asList, notations, toToml } from "../../model/toml.js";
import { button, options } from "../../ui/controls.js";
import { field, prose } from "../../ui/feedback.js";
import { card } from "../../ui/layout.js";
import { choicesField, fileField, selectField, textField } from "./fields.js";

/** @typedef {import("./draft.js").Draft} Draft */

const PLACEMENT = {
  nodes: "Any two of ranks, nodes and ranks per node give the third.",
  ranks_per_node: "Ranks on each node.",
  threads: "Cores per rank, and `OMP_NUM_THREADS`.",
};

/** These keys mean the same under any kernel. A parameter of such a name goes under `params`. */
const COMMON_KEYS = [
  "kernel",
  "name",
  "ranks",
  ...Object.keys(PLACEMENT),
  "scaling",
  "each",
  "variants",
];
const OWN_KEYS = [...COMMON_KEYS, "params", "zip", "derive", "exclude"];

/** @type {Record<string, string>} */
const UNITS = { size: "Bytes, or such as 8KiB.", duration: "Seconds, or such as 5ms." };

/** @param {Draft} draft @param {number} index @param {Api["KernelInfo"][]} kernels */
export function sweepCard(draft, index, kernels) {
  const at = ["sweep", index];
  const sweep = Object(draft.valueAt(at));
  const kernel = kernels.find(({ name }) => name === sweep.kernel);
  const isOnly = asList(draft.valueAt(["sweep"])).length === 1;
  /** @param {string} name @param {string} help @param {string} [usual] */
  const key = (name, help, usual) => ({ path: [...at, name], label: name, help, usual });
  const remove = () => draft.edit({ path: at, value: null });
  return card(
    isOnly ? "Sweep" : `Sweep ${index + 1}`,
    [
      kernelField(draft, index, kernels, kernel),
      h(
        "p.muted",
        prose("Give one value, a list such as `1, 2, 4`, or a range such as `64 to 4096 times 2`."),
      ),
      h(
        "div.fields",
        textField(draft, key("ranks", "MPI ranks."), notations.swept),
        kernel?.params.map((param) => paramField(draft, index, param)),
      ),
      h(
        "details",
        h("summary", "Placement, scaling and expressions"),
        h(
          "div.fields",
          Object.entries(PLACEMENT).map(([name, help]) =>
            textField(draft, key(name, help), notations.swept),
          ),
          selectField(draft, key("scaling", "Adds speed-up and efficiency."), ["strong", "weak"]),
          selectField(draft, key("each", "Repeats each point on every host or pair."), [
            "node",
            "pair",
          ]),
          textField(
            draft,
            key("name", "Sets its points apart from other sweeps'."),
            notations.text,
          ),
          textField(
            draft,
            key("derive", 'Values worked out from others: `{ ny = "nx" }`.'),
            notations.value,
          ),
          textField(
            draft,
            key("exclude", "Leaves points out: `ranks > 1 && nx < 64`."),
            notations.value,
          ),
          textField(
            draft,
            key("zip", "Values that move together: `{ a = [1, 2], b = [8, 4] }`."),
            notations.value,
          ),
        ),
      ),
    ],
    !isOnly &&
      button("Remove", remove, { icon: "bin", look: "quiet", label: `Remove sweep ${index + 1}` }),
  );
}

/** Another kernel drops the values that it would refuse. @param {Draft} draft @param {number} index @param {Api["KernelInfo"][]} kernels @param {Api["KernelInfo"]} [kernel] */
function kernelField(draft, index, kernels, kernel) {
  const at = ["sweep", index];
  const onchange = (/** @type {Event} */ event) => {
    const stale = Object.keys(Object(draft.valueAt(at))).filter(
      (key) => !COMMON_KEYS.includes(key),
    );
    const edits = stale.map((key) => ({ path: [...at, key], value: null }));
    draft.edit({ path: [...at, "kernel"], value: toToml(typed(event)) }, ...edits);
  };
  const names = options([...(kernel ? [] : [""]), ...kernels.map(({ name }) => name)]);
  const control = h(
    "select",
    { "aria-label": "kernel", value: kernel?.name ?? "", onchange },
    names,
  );
  return field("kernel", control, kernel && prose(kernel.summary));
}

/** @param {Draft} draft @param {number} index @param {Api["ParamInfo"]} param */
function paramField(draft, index, { name, help, kind, default: usual }) {
  const at = ["sweep", index];
  const setter = ["derive", "zip"].find((key) =>
    asList(draft.valueAt([...at, key])).some((table) => Object.hasOwn(Object(table), name)),
  );
  if (setter)
    return field(
      name,
      h("input", { disabled: true, placeholder: `set by ${setter}` }),
      prose(help),
    );

  const isNested = OWN_KEYS.includes(name) || draft.valueAt([...at, "params", name]) !== undefined;
  const key = {
    path: isNested ? [...at, "params", name] : [...at, name],
    label: name,
    help: [help, UNITS[kind.type]].filter(Boolean).join(" "),
    usual: usual == null ? "required" : showValue(kind, usual),
  };
  if (kind.type === "choice") return choicesField(draft, key, kind.values);
  if (kind.type === "flag") return choicesField(draft, key, [false, true]);
  if (kind.type !== "text") return textField(draft, key, notations.swept);
  return kind.file ? fileField(draft, key) : textField(draft, key, notations.value);
}
