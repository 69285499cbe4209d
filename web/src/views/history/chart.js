// A series' chart and its controls. The page of an alert shows the chart too.

import { chart } from "../../charts/chart.js";
import { historyFigure } from "../../charts/history.js";
import { wantsLog } from "../../charts/scales.js";
import { h } from "../../core/dom.js";
import { route } from "../../core/router.js";
import { withoutMissing } from "../../model/results.js";
import { picker, switcher } from "../../ui/controls.js";
import { emptyState } from "../../ui/layout.js";

/** How many of the latest observations the service sends by default, and what else is offered. */
const DEFAULT_LIMIT = "500";
const LIMITS = ["50", DEFAULT_LIMIT, "5000"];

/**
 * Returns the scale that the address asks for, or else the one that suits the values.
 * @param {Api["History"]} history
 */
function chosenScale({ observations }) {
  const values = withoutMissing(observations.map(({ value }) => value));
  return route().query.scale ?? (wantsLog(values) ? "log" : "fitted");
}

/** @param {Api["History"]} history */
export function historyControls(history) {
  const { by: chosenLabelKey, limit = DEFAULT_LIMIT } = route().query;
  const usedLabelKeys = history.observations.flatMap(({ labels }) => Object.keys(labels));
  const labelKeys = new Set(withoutMissing([chosenLabelKey, ...usedLabelKeys]));
  return h(
    "div.controls",
    picker("Along", "by", [["", "time"], ...labelKeys]),
    switcher("Latest runs", "limit", LIMITS, limit),
    switcher("Scale", "scale", ["fitted", ["zero", "from zero"], "log"], chosenScale(history)),
  );
}

/**
 * Draws a series' history as the address asks, or says that it has no values.
 * @param {Api["History"]} history
 * @param {number} [alertExperimentId] The experiment that an alert starts with.
 */
export function historyChart(history, alertExperimentId) {
  const { series, observations } = history;
  if (observations.every(({ value }) => value == null)) {
    return emptyState("No run has a value.", "The runs of this series failed, or lack this label.");
  }
  const scale = chosenScale(history);
  const options = {
    labelKey: route().query.by,
    isLog: scale === "log",
    isFromZero: scale === "zero",
    alertExperimentId,
  };
  return chart(
    `${series.label}: history of ${series.metric}`,
    (canvas) => historyFigure(canvas, history, options),
    "Click a run to open its experiment, or a change to compare before and after.",
  );
}
