// Requirements, as a report gives them: one verdict for each at each point that it covers.

import { percent, quantity, times } from "./format.js";

/** From this factor on, a margin is given as one. */
const LEAST_FACTOR = 10;

/** @typedef {Api["RequirementReport"]} Requirement */

/**
 * Groups the verdicts on one metric by the key of their point.
 * @param {Api["Report"]} report
 * @param {string} metricName
 */
export function requirementsByPoint(report, metricName) {
  const onMetric = report.requirements.filter(({ metric }) => metric === metricName);
  return Map.groupBy(onMetric, ({ point }) => point);
}

/** @typedef {ReturnType<typeof requirementsByPoint>} RequirementsByPoint */

/**
 * Writes limits as the terminal does, such as `at least 10.0 GB/s`.
 * @param {{min?: number | null, max?: number | null}} limits
 * @param {string} unit
 */
export function limitsText({ min, max }, unit) {
  if (min != null && max != null) return `${quantity(min, unit)} to ${quantity(max, unit)}`;
  if (min != null) return `at least ${quantity(min, unit)}`;
  return max == null ? "" : `at most ${quantity(max, unit)}`;
}

/**
 * Writes a margin as the terminal does: `+4.2%`, or far from the limit `1720× too high`. The text
 * is empty if there is no margin.
 * @param {Pick<Requirement, "margin" | "median" | "min" | "max">} requirement
 */
export function marginText({ margin, median, min, max }) {
  if (margin == null || median == null) return "";
  const factorTo = (/** @type {number} */ limit) => {
    const ratio = median / limit;
    // A median of zero, or of the other sign, is no fraction of its limit.
    return ratio > 0 ? Math.max(ratio, 1 / ratio) : -ratio;
  };
  let side = "to spare";
  let limits = [min, max].filter((limit) => limit != null);
  if (min != null && median < min) [side, limits] = ["too low", [min]];
  if (max != null && median > max) [side, limits] = ["too high", [max]];
  const factor = Math.min(...limits.map(factorTo));
  if (Number.isFinite(factor) && factor >= LEAST_FACTOR) return `${times(factor)} ${side}`;
  return margin > 0 ? `+${percent(margin)}` : percent(margin);
}
