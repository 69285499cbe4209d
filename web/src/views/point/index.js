// One point: its summary, every launch, and the chosen launch in full.

import { chart, hint } from "../../charts/chart.js";
import { launchesFigure } from "../../charts/launches.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { href, links } from "../../core/router.js";
import { kernelOf, showValue } from "../../model/axes.js";
import { interval, percent, quantity, times } from "../../model/format.js";
import { limitsText, marginText, requirementsByPoint } from "../../model/requirements.js";
import { hasEnded } from "../../model/results.js";
import { badge, pointBadges } from "../../ui/badges.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber, picker } from "../../ui/controls.js";
import { card, emptyState, factList, pageHeader, section, tile } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { baselineLink, verdictBadge } from "../comparisons.js";
import { chosenMetric } from "../experiment/choices.js";
import { experimentAndReport } from "../experiment/resources.js";
import { profileCards } from "../profile/point.js";
import { launchCards } from "./launch.js";

/** The service plans no more launches for one point, so a single page holds them all. */
const MOST_LAUNCHES = 1000;

/**
 * @param {number} experimentId
 * @param {string} pointKey
 */
export function pointView(experimentId, pointKey) {
  const resources = experimentAndReport(experimentId);
  const launchPage = resource("/experiments/{id}/launches", {
    id: experimentId,
    point: pointKey,
    limit: MOST_LAUNCHES,
  });
  const report = resources.report.need();
  const point = report.points.find(({ key }) => key === pointKey);
  // The address may be from before this point's launches had printed their rows.
  const firstRow = point ? undefined : report.points.find((row) => row.row_of === pointKey);
  if (firstRow) return pointView(experimentId, firstRow.key);
  const kernel = point && kernelOf(report, point.kernel);
  if (!point || !kernel) return missingPoint(report, pointKey);

  const { launches } = launchPage.need();
  const { launch, launchPicker } = chosenLaunch(launches);
  const measuredMetrics = kernel.metrics.filter(({ name }) => name in point.metrics);
  const { metric, metricPicker } = chosenMetric(measuredMetrics);
  const overview = launch ? launchesChart(point, launches, metric, launch) : noLaunchYet(report);
  return [
    header(report, point, resources.experiment.data?.track),
    point.error && h("p.callout.bad", prose(point.error)),
    searchNotice(point),
    h("div.tiles", summaryTiles(report, point, metric)),
    profileCards(report, point, metric.name),
    card("Every launch", overview, h("div.controls", metricPicker, launchPicker)),
    launch && section(() => launchCards(launch, launches.indexOf(launch) + 1, kernel, metric)),
    card("Parameters and placement", parametersAndPlacement(point, kernel)),
  ];
}

/**
 * Says what a search for the best means for a point's figures, if anything.
 * @param {Api["PointReport"]} point
 */
function searchNotice({ state, search_launches: earlier }) {
  if (state === "dropped") {
    return h(
      "p.callout",
      "The search dropped this point, so nothing is concluded from its figures.",
    );
  }
  if (!earlier) return null;
  const text = `The launches of the search (the first ${earlier}) are left out of its figures.`;
  return h("p.callout", text);
}

/**
 * @param {Api["Report"]} report
 * @param {string} pointKey
 */
function missingPoint(report, pointKey) {
  const backButton = linkButton("See its points", links.experiment(report.id));
  return [
    pageHeader("No such point"),
    emptyState(`${report.name} has no point ${pointKey}.`, "Check the link.", backButton),
  ];
}

/**
 * Returns the finished launch that the address names, and a picker for the others. The default is
 * the first that failed, or else the first of all. Both are undefined until a launch finishes.
 * @param {Api["Launch"][]} launches
 */
function chosenLaunch(launches) {
  const finished = launches.filter(({ state }) => state === "passed" || state === "failed");
  const launch =
    finished.find(({ id }) => id === chosenNumber("launch")) ??
    finished.find(({ state }) => state === "failed") ??
    finished.at(0);
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = finished.map((offered) => [
    offered.id,
    `${launches.indexOf(offered) + 1}: ${offered.state}`,
  ]);
  return { launch, launchPicker: launch && picker("Launch", "launch", options, launch.id) };
}

/**
 * @param {Api["PointReport"]} point
 * @param {Api["Launch"][]} launches
 * @param {Api["MetricInfo"]} metric
 * @param {Api["Launch"]} shownLaunch
 */
function launchesChart(point, launches, metric, shownLaunch) {
  const summary = point.metrics[metric.name];
  return chart(
    `${point.label}: launches`,
    (canvas) => launchesFigure(canvas, launches, metric, summary, shownLaunch.id),
    ["The line is the median, and the band its 95% interval.", hint("A click opens a launch.")],
  );
}

/** @param {Api["Report"]} report */
function noLaunchYet(report) {
  const advice = hasEnded(report)
    ? "Run the experiment again."
    : "Launches appear here as they finish.";
  return emptyState("No launch has finished.", advice);
}

/**
 * @param {Api["Report"]} report
 * @param {Api["PointReport"]} point
 * @param {string | null | undefined} track
 */
function header({ id, name }, point, track) {
  const { machine, key, kernel, hosts } = point;
  const historyHref = href("/series", { point: key, machine, track, metric: "all" });
  return pageHeader(point.label, {
    trail: [
      ["Experiments", "#/"],
      [`${name} #${id}`, links.experiment(id)],
    ],
    beside: pointBadges(point),
    below: h(
      "span.dotted",
      h("span", kernel),
      h("span", `machine ${machine}`),
      point.row_of && h("span", "a row of its table"),
      hosts.length > 0 && h("span", hosts.join(", ")),
    ),
    actions: track && linkButton("History", historyHref, { icon: "history" }),
  });
}

/**
 * @param {Api["Report"]} report
 * @param {Api["PointReport"]} point
 * @param {Api["MetricInfo"]} metric
 */
function summaryTiles(report, point, metric) {
  const comparisons = report.comparisons.filter(
    (entry) => entry.point === point.key && entry.metric === metric.name,
  );
  const failureText = point.failed_launches > 0 ? `${point.failed_launches} failed` : "none failed";
  return [
    medianTile(point, metric),
    requirementsByPoint(report, metric.name).get(point.key)?.map(requirementTile),
    tile("Launches passed", point.launches, failureText),
    comparisons.map((comparison) => baselineTile(comparison, report.contrast)),
    point.by_sweep.map((figures) => speedupTile(figures, point.by_sweep.length > 1)),
    ceilingTile(point),
  ];
}

/** @param {Api["RequirementReport"]} requirement */
function requirementTile(requirement) {
  const { verdict, margin, reason, unit } = requirement;
  const remark = reason ?? (margin == null ? "" : `margin: ${marginText(requirement)}`);
  return tile(`Required: ${limitsText(requirement, unit)}`, badge(verdict), remark);
}

/**
 * Draws the median with its interval, or with the reason why it has none.
 * @param {Api["PointReport"]} point
 * @param {Api["MetricInfo"]} metric
 */
function medianTile(point, { name, unit }) {
  const summary = point.metrics[name];
  const intervalText = interval(summary, (end) => quantity(end, unit));
  const reason = point.error ? "a failed point has no median" : summary.reason;
  return tile(`Median ${name}`, quantity(summary.median, unit), intervalText || reason);
}

/**
 * @param {Api["Comparison"]} comparison
 * @param {Api["Contrast"] | null | undefined} contrast
 */
function baselineTile(comparison, contrast) {
  const baseline = h("span", "baseline ", baselineLink(comparison, contrast));
  return tile("Against baseline", verdictBadge(comparison), baseline);
}

/**
 * Draws the speed-up of a point on a scaling curve, unless the curve starts from it.
 * @param {Api["SweepFigures"]} figures
 * @param {boolean} isShared Whether the point has other sweeps, from which this one must be told.
 */
function speedupTile({ sweep, scaling }, isShared) {
  if (!scaling || scaling.ideal <= 1) return null;
  const title = isShared ? `Speed-up in sweep ${sweep + 1}` : "Speed-up";
  const efficiencyText = `${percent(scaling.efficiency.value)} efficiency`;
  return tile(title, times(scaling.speedup.value), efficiencyText);
}

/** @param {Api["PointReport"]} point */
function ceilingTile({ ceiling, metrics }) {
  if (!ceiling) return null;
  const title = `Of the ${quantity(ceiling.value, metrics[ceiling.metric].unit)} ceiling`;
  return tile(title, percent(ceiling.share), linkTo(ceiling.source, ceiling.name));
}

/**
 * @param {Api["PointRef"]} target
 * @param {string} text
 */
function linkTo(target, text) {
  return h("a", { href: links.point(target.experiment, target.key) }, text);
}

/**
 * @param {Api["PointReport"]} point
 * @param {Api["KernelInfo"]} kernel
 */
function parametersAndPlacement(point, kernel) {
  /** @type {[string, Child][]} */
  const params = kernel.params
    .filter(({ name }) => name in point.params)
    .map(({ name, kind }) => [name, showValue(kind, point.params[name])]);
  const { ranks, nodes, ranks_per_node, threads, variant } = point;
  const { mca, env, ...otherSetup } = point.setup;
  const placement = {
    ranks,
    nodes,
    ranks_per_node,
    threads,
    variant,
    ...otherSetup,
    ...mca,
    ...env,
  };
  const givenPlacement = Object.entries(placement).filter(([, value]) => value);
  return h("div.columns", factList(params), factList(givenPlacement));
}
