// One alert, with its evidence.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { href, hrefWith, links } from "../../core/router.js";
import { count, dateTime, interval, quantity, threeFigures } from "../../model/format.js";
import { changeText } from "../../model/results.js";
import { badge } from "../../ui/badges.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber } from "../../ui/controls.js";
import { answerCard, card, pageHeader, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { differenceTable, longTable, table } from "../../ui/table.js";
import { historyChart } from "../history/chart.js";
import { explanationCard } from "../profile/explanation.js";
import { blameCard } from "./blame.js";
import { alertButtons, alertKindBadge, alertStateBadges } from "./parts.js";

/** @type {Record<string, string>} */
const STATE_MEANINGS = {
  provisional: "This is only suspected so far. Re-runs or later runs will settle it.",
  confirmed: "This is confirmed. Acknowledge it if someone is on it, or accept the new level.",
  dismissed: "The history does not show this, or no longer does.",
  acknowledged: "Someone is on it.",
  accepted: "The new level is the expected one.",
};

/** @param {number} id */
export function alertView(id) {
  const alert = resource("/alerts/{id}", { id }).need();
  const { state, finding, causes, series, failed_calls: failedCalls } = alert;
  const chartedSeries =
    series.find((affected) => affected.series === chosenNumber("series")) ?? series.at(0);
  const isHarmless = series[0]?.change?.direction === "faster" || state === "dismissed";
  return [
    header(alert, chartedSeries),
    answerCard(
      { isBad: !isHarmless },
      h("p", prose(alert.summary)),
      h("div.muted", STATE_MEANINGS[state]),
      state !== finding && finding === "provisional" && h("div.muted", STATE_MEANINGS[finding]),
    ),
    blameCard(alert),
    explanationCard("Why", alert.explanation),
    failedCalls.length > 0 && card("Webhooks that were not told", failedCallTable(failedCalls)),
    chartedSeries && historyCard(chartedSeries),
    card("Likely causes", causeTable(causes)),
    card("Series", seriesTable(series)),
  ];
}

/**
 * @param {Api["Alert"]} alert
 * @param {Api["AlertSeries"]} [chartedSeries]
 */
function header(alert, chartedSeries) {
  const { experiment } = alert;
  const experimentTab = alert.kind === "outlier" ? "/hosts" : "";
  const experimentHref = href(`/experiments/${experiment}${experimentTab}`);
  return pageHeader(`Alert ${alert.id}`, {
    trail: [["Alerts", "#/alerts"]],
    beside: [alertKindBadge(alert), alertStateBadges(alert)],
    below: h(
      "span.dotted",
      h("span", dateTime(alert.at)),
      h("span", `machine ${alert.machine}`),
      h("span", `track ${alert.track}`),
      h("span", count(alert.reruns, "re-run")),
      h("a", { href: experimentHref }, `first in #${experiment}`),
    ),
    actions: [beforeAndAfterButton(alert, chartedSeries), alertButtons(alert)],
  });
}

/**
 * Leads to the two levels of a change that stands, and else to the two experiments.
 * @param {Api["Alert"]} alert
 * @param {Api["AlertSeries"]} [affected]
 */
function beforeAndAfterButton({ id, state, previous, experiment }, affected) {
  const link = (/** @type {string} */ address) =>
    linkButton("Before and after", address, { icon: "compare" });
  if (affected?.change && affected.state !== "dismissed") {
    return link(links.levels(affected.series, affected.experiment, { alert: id }));
  }
  return previous && state !== "dismissed" && link(links.compare(previous, experiment));
}

/** @param {Api["FailedCall"][]} calls */
function failedCallTable(calls) {
  return table(
    "Webhooks that were not told",
    [
      { title: "Webhook", cell: ({ webhook }) => webhook },
      { title: "Why", look: "wide", cell: ({ error }) => error },
      { title: "Attempts", look: "number", cell: ({ attempts }) => String(attempts) },
      {
        title: "Next attempt",
        cell: ({ next_at: nextAt }) => (nextAt ? dateTime(nextAt) : badge("failed", "given up")),
      },
    ],
    calls,
  );
}

/** @param {Api["AlertSeries"]} affected */
function historyCard({ series: id, label, experiment }) {
  const history = resource("/series/{id}", { id });
  const content = section(() => historyChart(history.need(), experiment));
  return card(label, content, h("a", { href: links.series(id) }, "Open the series"));
}

/** @param {Api["Difference"][]} causes */
function causeTable(causes) {
  if (causes.length > 0) return differenceTable(causes, "Before", "After");
  return h("p.muted", "The labels and the provenance stayed the same.");
}

/** @param {Api["AlertSeries"][]} affectedSeries */
function seriesTable(affectedSeries) {
  return longTable(
    "Series",
    [
      {
        title: "Series",
        look: "wide",
        cell: ({ series, label }) => h("a.name", { href: hrefWith({ series }) }, label),
      },
      { title: "Metric", cell: ({ metric }) => metric },
      { title: "Seen", look: "wide", cell: evidenceCell },
      { title: "State", cell: ({ state }) => badge(state) },
    ],
    affectedSeries,
  );
}

/**
 * Draws a series' change, or the service's words for an alert of another kind.
 * @param {Api["AlertSeries"]} affected
 */
function evidenceCell({ change, detail, unit }) {
  if (!change) return prose(detail ?? "");
  return h(
    "div.row",
    badge(change.direction, changeText(change)),
    `${quantity(change.before, unit)} → ${quantity(change.after, unit)}`,
    change.low != null && h("span.muted", `ratio ${interval(change, threeFigures)}`),
  );
}
