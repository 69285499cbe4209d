// What the points of a chart have in common.

import { coordinate, kernelOf, showValue } from "./axes.js";

/** With more values that are fixed, the parameters that are at their defaults are left out. */
const MOST_WITH_DEFAULTS = 12;

const PLACEMENT_KEYS = ["ranks", "nodes", "threads", "variant"];

/**
 * Names the kernel of some points and the values that they all have, as in `stream, ranks=2`.
 * @param {Api["Report"]} report
 * @param {Api["PointReport"][]} points Of one kernel.
 */
export function fixedText(report, points) {
  const [first] = points;
  if (!first) return "";
  const params = kernelOf(report, first.kernel)?.params ?? [];
  const names = new Set([...Object.keys(first.params), ...PLACEMENT_KEYS]);
  const fixed = [...names]
    .map((name) => ({
      name,
      value: coordinate(first, name),
      param: params.find((param) => param.name === name),
    }))
    // Imported history has no ranks unless its file gave them.
    .filter(
      ({ name, value }) => value != null && value !== "" && !(name === "ranks" && value === 0),
    )
    .filter(({ name, value }) => points.every((point) => coordinate(point, name) === value));
  const shown =
    fixed.length > MOST_WITH_DEFAULTS
      ? fixed.filter(({ value, param }) => value !== param?.default)
      : fixed;
  const texts = shown.map(({ name, value, param }) => `${name}=${showValue(param?.kind, value)}`);
  return [first.kernel, ...texts].join(", ");
}
