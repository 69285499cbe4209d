// The levels before and after a change. The two experiments on either side of it may have one value
// each, which no comparison can tell apart, so this page sets all runs of both levels side by side.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { count, dateTime, interval, quantity, threeFigures } from "../../model/format.js";
import { changeText, countedValue, observationsAround } from "../../model/results.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber } from "../../ui/controls.js";
import { answerCard, card, emptyState, pageHeader, tile } from "../../ui/layout.js";
import { historyChart } from "../history/chart.js";

/** The most runs that the service sends. A change may lie anywhere among them. */
const WHOLE_HISTORY = 100_000;

/**
 * @param {number} seriesId
 * @param {number} experimentId The first experiment of the new level.
 */
export function levelsView(seriesId, experimentId) {
  const { by } = route().query;
  const limit = by ? chosenNumber("limit") : WHOLE_HISTORY;
  const history = resource("/series/{id}", { id: seriesId, by, limit }).need();
  const { series, observations, changes } = history;
  const index = observations.findIndex(({ experiment }) => experiment === experimentId);
  const change =
    changes.find((shown) => shown.index === index) ?? suspectedChange(series, experimentId);
  const header = (/** @type {Child} */ actions) =>
    pageHeader("Before and after", {
      trail: [
        ["History", "#/series"],
        [series.label, links.series(seriesId)],
      ],
      actions,
    });
  if (!change || index < 0) {
    const advice = "Changes are placed anew as runs arrive, or are excluded or deleted.";
    const openSeries = linkButton("Open the series", links.series(seriesId));
    return [
      header(null),
      h("div.card", emptyState("No change starts at this run.", advice, openSeries)),
    ];
  }

  const { before, after } = observationsAround(history, { ...change, index });
  const comparison = links.compare(before.experiment, after.experiment, { metric: series.metric });
  return [
    header(linkButton("Compare the two experiments", comparison, { icon: "compare" })),
    answerCard(
      { isBad: change.direction === "slower" },
      h("p", `Its ${series.metric} got ${changeText(change)} on ${dateTime(after.at)}.`),
      !changes.includes(change) && h("div.muted", "This is only suspected so far."),
    ),
    levelTiles(history, change, index),
    card(series.label, historyChart(history, chosenNumber("alert") ? experimentId : undefined)),
  ];
}

/**
 * Returns the change that the alert in the address suspects, which the history does not show yet.
 * @param {Api["Series"]} series
 * @param {number} experimentId
 */
function suspectedChange(series, experimentId) {
  const id = chosenNumber("alert");
  if (!id) return null;
  const alert = resource("/alerts/{id}", { id }).need();
  const part = alert.series.find((affected) => affected.series === series.id);
  return part?.experiment === experimentId && part.state !== "dismissed" ? part.change : null;
}

/**
 * @param {Api["History"]} history
 * @param {Api["Change"]} change
 * @param {number} start The place of the first observation of the new level.
 */
function levelTiles({ series, observations, changes }, change, start) {
  const from = changes.findLast(({ index }) => index < start)?.index ?? 0;
  const to = changes.find(({ index }) => index > start)?.index;
  const runs = (/** @type {Api["Observation"][]} */ level) =>
    `a level of ${count(level.filter((run) => countedValue(run) != null).length, "run")}`;
  return h(
    "div.tiles",
    tile("Before", quantity(change.before, series.unit), runs(observations.slice(from, start))),
    tile("After", quantity(change.after, series.unit), runs(observations.slice(start, to))),
    tile(
      "Change",
      changeText(change),
      change.low != null && `ratio ${interval(change, threeFigures)}`,
    ),
  );
}
