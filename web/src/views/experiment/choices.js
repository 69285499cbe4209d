// The choices of sweep and metric, which several views offer.

import { route } from "../../core/router.js";
import { sweepOf } from "../../model/axes.js";
import { chosenNumber, picker } from "../../ui/controls.js";

/** @typedef {(outline: Api["SweepOutline"]) => unknown} SweepTest */

/**
 * Lists the sweeps that have points, with their numbers. A re-run may have left others empty.
 * @param {Api["Report"]} report
 */
export function sweepsWithPoints(report) {
  const usedIndices = new Set(report.points.flatMap((point) => point.sweeps));
  const numberedSweeps = report.sweeps.map((outline, index) => ({ outline, number: index + 1 }));
  return numberedSweeps.filter(({ number }) => usedIndices.has(number - 1));
}

/**
 * Returns the sweep that the address names, or else the first, and a picker if there are others.
 * The address numbers sweeps from 1. Only sweeps that have points are offered.
 * @param {Api["Report"]} report
 * @param {SweepTest} [isOffered] Must hold for at least one sweep that has points.
 */
export function chosenSweep(report, isOffered = () => true) {
  const offered = sweepsWithPoints(report).filter(({ outline }) => isOffered(outline));
  const chosen = offered.find(({ number }) => number === chosenNumber("sweep")) ?? offered[0];
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = offered.map(({ outline, number }) => [
    number,
    `${number}: ${outline.name ?? outline.kernel}`,
  ]);
  return {
    sweep: sweepOf(report, chosen.number - 1),
    sweepPicker:
      offered.length > 1 && picker("Sweep", "sweep", options, chosen.number, { page: null }),
  };
}

/**
 * Returns the metric that the address names, or else the first, and a picker for the others.
 * @param {Api["MetricInfo"][]} metrics
 */
export function chosenMetric(metrics) {
  const metric = metrics.find(({ name }) => name === route().query.metric) ?? metrics[0];
  const metricNames = metrics.map(({ name }) => name);
  return { metric, metricPicker: picker("Metric", "metric", metricNames, metric.name) };
}
