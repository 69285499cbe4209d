// The choices of sweep and metric, which several views offer.

import { route } from "../../core/router.js";
import { sweepOf } from "../../model/axes.js";
import { chosenNumber, picker } from "../../ui/controls.js";

/**
 * Returns the sweep that the address names, or else the first, and a picker if there are others.
 * The address numbers sweeps from 1.
 * @param {Api["Report"]} report
 * @param {(outline: Api["SweepOutline"]) => unknown} [isOffered] Must hold for at least one sweep.
 */
export function chosenSweep(report, isOffered = () => true) {
  const numberedSweeps = report.sweeps.map((outline, index) => ({ outline, number: index + 1 }));
  const offered = numberedSweeps.filter(({ outline }) => isOffered(outline));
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
