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
  const history = chosenHistory(seriesId);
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
 * Draws the levels of a series on the two sides of a change, to go above the comparison of the two
 * experiments beside it. If no change lies between them, it draws nothing.
 * @param {number} seriesId
 * @param {number} baselineId
 * @param {number} candidateId
 */
export function levelsBetween(seriesId, baselineId, candidateId) {
  const history = chosenHistory(seriesId);
  const change = history.changes.find((shown) => {
    const { before, after } = observationsAround(history, shown);
    return before.experiment === baselineId && after.experiment === candidateId;
  });
  if (!change) return null;
  const { label, metric } = history.series;
  const name = h("a", { href: links.series(seriesId) }, label);
  return [
    answerCard(
      { isBad: change.direction === "slower" },
      h(
        "p",
        `Over all runs of both levels, the ${metric} of `,
        name,
        ` got ${changeText(change)}.`,
      ),
    ),
    levelTiles(history, change, change.index),
    h("p.muted", "Below are only the two runs on either side, which may be too few to show it."),
  ];
}

/**
 * Returns a series' whole history, or the one along the label that the address names.
 * @param {number} seriesId
 */
function chosenHistory(seriesId) {
  const { by } = route().query;
  const limit = by ? chosenNumber("limit") : WHOLE_HISTORY;
  return resource("/series/{id}", { id: seriesId, by, limit }).need();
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
