// The table of an experiment's points, and the cells that other tables of points share.

import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { membersOf } from "../../model/axes.js";
import { interval, percent, quantity } from "../../model/format.js";
import { badness } from "../../model/results.js";
import { badge, meter, pointBadges } from "../../ui/badges.js";
import { prose } from "../../ui/prose.js";
import { longTable } from "../../ui/table.js";
import { verdictBadge } from "../comparisons.js";

/** @typedef {Api["PointReport"]} Point */

/**
 * @param {Api["Report"]} report
 * @param {Point} point
 */
export function pointLink(report, point) {
  return h("a.name", { href: links.point(report.id, point.key) }, point.label);
}

/**
 * Draws a point's badges, and its error if it has one.
 * @param {Point} point
 */
export function pointState(point) {
  return [
    h("div.row.tight", pointBadges(point)),
    point.error && h("small.reason", prose(point.error)),
  ];
}

/**
 * Says how few launches a median rests on, if some of them passed without its optional metric.
 * @param {Point} point
 * @param {string} metricName
 */
export function patchyNote(point, metricName) {
  const { median, values = [] } = point.metrics[metricName] ?? {};
  const launches = point.launches - (point.search_launches ?? 0);
  if (median == null || values.length >= launches) return null;
  return h("small.reason", `in ${values.length} of ${launches} launches`);
}

/**
 * Draws the points of all sweeps, so that no choice of sweep can hide a failure. A shared point
 * has a row for each of its sweeps.
 * @param {Api["Report"]} report
 * @param {string} chosenMetricName A point that lacks this metric shows its primary one.
 */
export function pointTable(report, chosenMetricName) {
  /** @type {import("../../ui/table.js").Columns<Row>} */
  const columns = [
    // Sorting by label would put 1MiB ahead of 8KiB, so points sort in the order of the plan.
    {
      title: "Point",
      look: "wide",
      cell: ({ point }) => pointLink(report, point),
      sort: (row) => row.planOrder,
    },
    {
      title: `Median ${chosenMetricName}`,
      look: "number",
      cell: (row) => medianCell(row, chosenMetricName),
      sort: ({ summary }) => summary.median,
    },
    { title: "95% interval", look: "number", cell: intervalCell },
    {
      title: "Launches",
      look: "number",
      cell: ({ point }) => point.launches,
      sort: ({ point }) => point.launches,
    },
    report.comparisons.length > 0 && {
      title: "Against baseline",
      cell: (row) => verdictCell(row, chosenMetricName),
      sort: ({ comparison }) => comparison && badness(comparison),
    },
    report.requirements.length > 0 && {
      title: "Requirements",
      cell: ({ requirement }) => requirement && badge(requirement.verdict),
      sort: ({ requirement }) => requirement?.margin,
    },
    report.points.some(({ ceiling }) => ceiling) && {
      title: "Of ceiling",
      cell: ceilingCell,
      sort: ({ point }) => point.ceiling?.share,
    },
    { title: "State", cell: ({ point }) => pointState(point), sort: ({ point }) => point.state },
  ];
  return longTable("Points", columns, rowsOf(report, chosenMetricName));
}

/**
 * Pairs each point with the metric and the comparison that its row shows.
 * @param {Api["Report"]} report
 * @param {string} chosenMetricName
 */
function rowsOf(report, chosenMetricName) {
  const comparisonsByPoint = Map.groupBy(report.comparisons, ({ point }) => point);
  const requirementsOfPoint = Map.groupBy(report.requirements, ({ point }) => point);
  const members = membersOf(report);
  const baselineKeys = new Set(members.map(({ baseline }) => baseline));
  return members.map((point, planOrder) => {
    const metricName = chosenMetricName in point.metrics ? chosenMetricName : point.primary_metric;
    const allComparisons = comparisonsByPoint.get(point.key) ?? [];
    // Within an experiment, each sweep of a shared point may give it another baseline.
    const comparisons = allComparisons.filter(
      ({ baseline }) => !report.compare?.baseline || baseline.key === point.baseline,
    );
    return {
      point,
      planOrder,
      metricName,
      summary: point.metrics[metricName] ?? {},
      comparison: comparisons.find(({ metric }) => metric === metricName) ?? comparisons.at(0),
      // The report lists the worst verdict first.
      requirement: requirementsOfPoint.get(point.key)?.[0],
      isBaseline: baselineKeys.has(point.key),
    };
  });
}

/** @typedef {ReturnType<typeof rowsOf>[number]} Row */

/**
 * Names the metric that a cell shows, unless it is the chosen one.
 * @param {string} metricName
 * @param {string} chosenMetricName
 */
function otherMetricNote(metricName, chosenMetricName) {
  return metricName !== chosenMetricName && h("span.muted", ` ${metricName}`);
}

/**
 * @param {Row} row
 * @param {string} chosenMetricName
 */
function medianCell({ point, summary, metricName }, chosenMetricName) {
  return [
    h("strong", quantity(summary.median, summary.unit)),
    otherMetricNote(metricName, chosenMetricName),
    patchyNote(point, metricName),
  ];
}

/** @param {Row} row */
function intervalCell({ summary }) {
  const text = interval(summary, (end) => quantity(end, summary.unit));
  return h("span.muted", text);
}

/**
 * @param {Row} row
 * @param {string} chosenMetricName
 */
function verdictCell({ comparison, isBaseline }, chosenMetricName) {
  if (!comparison) return isBaseline && h("span.muted", "baseline");
  return [verdictBadge(comparison), otherMetricNote(comparison.metric, chosenMetricName)];
}

/** @param {Row} row */
function ceilingCell({ point }) {
  if (!point.ceiling) return null;
  const { name, share } = point.ceiling;
  return h("span.row.tight", { title: name }, meter(share), percent(share));
}
