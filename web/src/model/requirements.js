// Requirements, as a report gives them: one verdict for each at each point that it covers.

import { percent, quantity } from "./format.js";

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
 * Writes a margin with its sign, such as `+4.2%`.
 * @param {number} margin
 */
export function marginText(margin) {
  return margin > 0 ? `+${percent(margin)}` : percent(margin);
}
