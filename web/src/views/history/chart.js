// A series' chart and its controls. The page of an alert shows the chart too.

import { chart, hint } from "../../charts/chart.js";
import { historyFigure } from "../../charts/history.js";
import { overlayFigure } from "../../charts/history-overlay.js";
import { wantsLog } from "../../charts/scales.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { route } from "../../core/router.js";
import { fence, valuesWithin, withoutMinorChanges } from "../../model/history.js";
import { withoutMissing } from "../../model/results.js";
import { chosenNumber, picker, switcher } from "../../ui/controls.js";
import { emptyState, section } from "../../ui/layout.js";

/** How many of the latest observations the service sends by default, and what else is offered. */
const DEFAULT_LIMIT = "500";
const LIMITS = ["50", DEFAULT_LIMIT, "5000"];

/** More lines than this cannot be told apart. */
const MOST_OVERLAID = 12;

/** @typedef {import("../../ui/controls.js").Option} Option */

/** @type {Option[]} */
const CHANGE_CHOICES = [
  ["", "2% or more"],
  ["shown", "all"],
];

/** @type {Option[]} */
const STRAY_CHOICES = [
  ["", "at the edge"],
  ["shown", "to scale"],
];

export function minorSwitcher() {
  return switcher("Changes", "minor", CHANGE_CHOICES, route().query.minor ?? "");
}

/**
 * Returns a history with the changes that the address asks for.
 * @param {Api["History"]} history
 * @param {number} [alertExperimentId] The change of an alert is always shown.
 */
export function withChosenChanges(history, alertExperimentId) {
  return route().query.minor ? history : withoutMinorChanges(history, alertExperimentId);
}

/**
 * Returns the scale that the address asks for, or else the one that suits the values.
 * @param {Api["History"][]} histories
 */
function chosenScale(histories) {
  const { scale, strays } = route().query;
  const values = valuesWithin(histories, fence(strays ? [] : histories));
  return scale ?? (wantsLog(values) ? "log" : "fitted");
}

/** @param {Api["History"][]} histories */
function valueOptions(histories) {
  const scale = chosenScale(histories);
  const showsStrays = Boolean(route().query.strays);
  return { isLog: scale === "log", isFromZero: scale === "zero", showsStrays };
}

/** @param {Api["History"][]} histories */
function haveStrays(histories) {
  const { least, most } = fence(histories);
  return histories.some(({ observations }) =>
    observations.some(({ value }) => value != null && (value < least || value > most)),
  );
}

/**
 * Draws a series' chart under its controls, with the siblings that the address asks for.
 * @param {Api["History"]} history
 */
export function chartWithControls(history) {
  const siblingsResource = resource("/series/{id}/siblings", { id: history.series.id });
  const { overlay } = route().query;
  const allSiblings = siblingsResource.data ?? [];
  const siblings = allSiblings.find(({ axis }) => axis === overlay);
  const layers = siblings ? layerResources(siblings, history.series.id) : [];
  const loaded = withoutMissing(layers.map((layer) => layer.resource.data));
  const content = () => {
    if (overlay) siblingsResource.need();
    return siblings ? overlayChart(history, siblings, layers) : historyChart(history);
  };
  return [controls(history, allSiblings, siblings ? loaded : [history]), section(content)];
}

/**
 * @param {Api["History"]} history
 * @param {Api["Siblings"][]} allSiblings
 * @param {Api["History"][]} charted
 */
function controls(history, allSiblings, charted) {
  const { by: chosenLabelKey, limit = DEFAULT_LIMIT, strays = "" } = route().query;
  const usedLabelKeys = history.observations.flatMap(({ labels }) => Object.keys(labels));
  const labelKeys = new Set(withoutMissing([chosenLabelKey, ...usedLabelKeys]));
  /** @type {Option[]} */
  const overlays = allSiblings.map(({ axis, series }) => [axis, `by ${axis} (${series.length})`]);
  // Series share time, but not the order of a label's values, so each choice ends the other.
  return h(
    "div.controls",
    picker("Along", "by", [["", "time"], ...labelKeys], undefined, { overlay: null }),
    overlays.length > 0 &&
      picker("Overlay", "overlay", [["", "nothing"], ...overlays], undefined, { by: null }),
    switcher("Latest runs", "limit", LIMITS, limit),
    switcher("Scale", "scale", ["fitted", ["zero", "from zero"], "log"], chosenScale(charted)),
    haveStrays(charted) && switcher("Stray values", "strays", STRAY_CHOICES, strays),
    history.standings.some(({ minor }) => minor) && minorSwitcher(),
  );
}

/**
 * Asks for the histories of the siblings that lie nearest to a series, and for its own.
 * @param {Api["Siblings"]} siblings
 * @param {number} ownId
 */
function layerResources({ axis, series }, ownId) {
  const ownPlace = series.findIndex(({ id }) => id === ownId);
  const start = Math.max(0, Math.min(ownPlace - MOST_OVERLAID / 2, series.length - MOST_OVERLAID));
  const speaksForItself = ["machine", "kernel", "metric"].includes(axis);
  return series.slice(start, start + MOST_OVERLAID).map(({ id, value }) => ({
    name: speaksForItself ? value : `${axis}=${value}`,
    resource: resource("/series/{id}", { id, limit: chosenNumber("limit") }),
  }));
}

/**
 * @param {Api["History"]} history
 * @param {Api["Siblings"]} siblings
 * @param {ReturnType<typeof layerResources>} requested
 */
function overlayChart(history, { axis, series }, requested) {
  const layers = requested.map((layer) => ({ name: layer.name, history: layer.resource.need() }));
  const options = valueOptions(layers.map((layer) => layer.history));
  const own = withChosenChanges(history);
  const choice =
    layers.length < series.length
      ? `These are the nearest ${layers.length} of ${series.length}. `
      : "";
  return chart(
    `${history.series.label}: history of ${history.series.metric} by ${axis}`,
    (canvas) => overlayFigure(canvas, own, layers, options),
    [
      `${choice}The marked changes are those of the bold series.`,
      hint("Click a line to open its series."),
    ],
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
  const shown = withChosenChanges(history, alertExperimentId);
  const options = { ...valueOptions([history]), labelKey: route().query.by, alertExperimentId };
  return chart(
    `${series.label}: history of ${series.metric}`,
    (canvas) => historyFigure(canvas, shown, options),
    [
      "Each mark is the median of one run.",
      hint("Click a run to open its experiment, or a change to compare its two sides."),
    ],
  );
}
