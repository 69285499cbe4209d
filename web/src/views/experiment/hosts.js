// The hosts tab of a sweep with `each`: every host or pair beside its peers, the worst first.

import { chart } from "../../charts/chart.js";
import { forestFigure } from "../../charts/forest.js";
import { heatMapFigure } from "../../charts/heatmap.js";
import { limitValues } from "../../charts/limits.js";
import { referenceLine } from "../../charts/marks.js";
import { quantityAxis } from "../../charts/scales.js";
import { metricTitle, pointHoverText } from "../../charts/text.js";
import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { coordinatesText, makeAxis } from "../../model/axes.js";
import { fixedText } from "../../model/fixed.js";
import { changeInWords, count, quantity } from "../../model/format.js";
import { requirementsByPoint } from "../../model/requirements.js";
import { medians, quantile } from "../../model/results.js";
import { badge } from "../../ui/badges.js";
import { chosenNumber, picker } from "../../ui/controls.js";
import { card, emptyState } from "../../ui/layout.js";
import { currentPage, table } from "../../ui/table.js";
import { chosenSweep } from "./choices.js";
import { pointLink, pointState } from "./points.js";

const PAGE_ROWS = 32;

/** @typedef {Api["PointReport"]} Point */

/** @param {Api["Report"]} report */
export function hostsTab(report) {
  const { sweep, sweepPicker } = chosenSweep(report, ({ each }) => each);
  const { peers, peersPicker } = chosenPeers(sweep);
  const metric =
    sweep.metrics.find(({ name }) => name === peers[0].primary_metric) ?? sweep.metrics[0];
  const controls = (sweepPicker || peersPicker) && h("div.controls", sweepPicker, peersPicker);
  if (medians(peers, metric.name).length === 0) {
    const advice = "The Launches tab says what became of each host.";
    return [controls, h("div.card", emptyState("No host has a result.", advice))];
  }
  const isPairs = sweep.outline.each === "pair";
  return [
    controls,
    isPairs && card("Every pair", pairChart(report, peers, metric)),
    rankingCard(report, peers, metric, isPairs ? "Pairs" : "Nodes"),
  ];
}

/**
 * Returns the set of peers that the address names, and a picker if there are others. Peers are
 * points that differ only in their hosts. The default is the first set with an outlier.
 * @param {import("../../model/axes.js").Sweep} sweep
 */
function chosenPeers(sweep) {
  const otherAxes = sweep.axes.filter(({ name }) => name !== "hosts");
  const peersByName = Map.groupBy(sweep.points, (point) => coordinatesText(point, otherAxes));
  const peerSets = [...peersByName.values()];
  const outlierSetIndex = peerSets.findIndex((points) => points.some(({ outlier }) => outlier));
  // The address numbers the sets from 1.
  const defaultNumber = Math.max(0, outlierSetIndex) + 1;
  const setNumber = Math.min(chosenNumber("peers") ?? defaultNumber, peerSets.length);
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = [...peersByName.keys()].map((name, index) => [index + 1, name]);
  return {
    peers: peerSets[setNumber - 1],
    peersPicker:
      peerSets.length > 1 && picker("Point", "peers", options, setNumber, { page: null }),
  };
}

/**
 * Draws peers as a chart and a table, the worst first.
 * @param {Api["Report"]} report
 * @param {Point[]} peers
 * @param {Api["MetricInfo"]} metric
 * @param {string} title
 */
function rankingCard(report, peers, metric, title) {
  const worstFirst = peers.toSorted((a, b) => severity(b, metric) - severity(a, metric));
  const page = currentPage(worstFirst, PAGE_ROWS);
  const values = medians(peers, metric.name);
  const rows = page.rows.map((point) => forestRow(report, point, metric));
  /** @type {LayoutAxis} */
  const axis = {
    ...quantityAxis(metricTitle(metric.name, metric.better), metric.unit, values),
    rangemode: "tozero",
  };
  const limits = sharedLimits(report, peers, metric);
  const draw = (/** @type {Canvas} */ canvas) => {
    const figure = forestFigure(canvas, rows, axis, quantile(values, 0.5));
    const lines = limits.map((limit) => referenceLine("x", limit, canvas.warn, "dot"));
    figure.layout.shapes?.push(...lines);
    return figure;
  };
  const rankingChart = chart(
    `${report.name}: ${title}`,
    draw,
    [
      "The worst first. The dashed line is the median of all.",
      limits.length > 0 && " A dotted line is a required limit.",
    ],
    fixedText(report, peers),
  );
  const rankingTable = table(
    title,
    [
      { title: "Point", look: "wide", cell: (point) => pointLink(report, point) },
      { title: `Median ${metric.name}`, cell: (point) => resultText(point, metric) },
      { title: "State", cell: pointState },
    ],
    page.rows,
  );
  return card(title, [rankingChart, rankingTable, page.pager], outlierBadge(peers));
}

/**
 * Lists the required limits that hold for every one of some peers.
 * @param {Api["Report"]} report
 * @param {Point[]} peers
 * @param {Api["MetricInfo"]} metric
 */
function sharedLimits(report, peers, metric) {
  const requirements = requirementsByPoint(report, metric.name);
  const limitsByPeer = peers.map(({ key }) => limitValues(requirements.get(key) ?? []));
  const holdsForAll = (/** @type {number} */ limit) =>
    limitsByPeer.every((limits) => limits.includes(limit));
  return [...new Set(limitsByPeer[0])].filter(holdsForAll);
}

/**
 * Returns a number that is greater for a worse point. A failed point is the worst of all, and any
 * other without a result ranks last.
 * @param {Point} point
 * @param {Api["MetricInfo"]} metric
 */
function severity(point, metric) {
  const median = point.metrics[metric.name]?.median;
  if (median == null) return point.state === "failed" ? Number.MAX_VALUE : -Number.MAX_VALUE;
  return metric.better === "lower" ? median : -median;
}

/**
 * Writes a point's median, and by how much it stands out. Without a median, it gives the state.
 * @param {Point} point
 * @param {Api["MetricInfo"]} metric
 */
function resultText(point, metric) {
  const median = point.metrics[metric.name]?.median;
  if (median == null) return point.state;
  const medianText = quantity(median, metric.unit);
  return point.outlier ? `${medianText}, ${changeInWords(point.outlier.value)}` : medianText;
}

/**
 * @param {Api["Report"]} report
 * @param {Point} point
 * @param {Api["MetricInfo"]} metric
 * @returns {import("../../charts/forest.js").Row}
 */
function forestRow(report, point, metric) {
  const summary = point.metrics[metric.name];
  return {
    value: summary?.median,
    low: summary?.low,
    high: summary?.high,
    label: point.pinned.join(" + "),
    finding: resultText(point, metric),
    tone: point.outlier || point.state === "failed" ? "bad" : "muted",
    hover: pointHoverText(point, metric),
    href: links.point(report.id, point.key),
  };
}

/** @param {Point[]} peers */
function outlierBadge(peers) {
  const outlierCount = peers.filter(({ outlier }) => outlier).length;
  if (outlierCount === 0) return badge("ok", "none stands out");
  return badge("error", count(outlierCount, "stands out", "stand out"));
}

/**
 * Draws a heat map of hosts against hosts. Each pair fills two cells, one on each side of the
 * diagonal.
 * @param {Api["Report"]} report
 * @param {Point[]} pairs
 * @param {Api["MetricInfo"]} metric
 */
function pairChart(report, pairs, metric) {
  const mirroredPairs = pairs.map((point) => ({ ...point, pinned: point.pinned.toReversed() }));
  const points = [...pairs, ...mirroredPairs];
  const firstHost = makeAxis("host", (point) => point.pinned[0], points);
  const secondHost = { ...firstHost, valueFor: (/** @type {Point} */ point) => point.pinned[1] };
  const encoding = { x: firstHost, colour: secondHost, facet: undefined, fixed: [], points };
  const requirements = requirementsByPoint(report, metric.name);
  const options = { experimentId: report.id, metric, isLog: false, requirements };
  return chart(
    `${report.name}: every pair`,
    (canvas) => heatMapFigure(canvas, encoding, options),
    "A stronger colour is worse. A slow host shows as a row and a column, a slow link as two cells.",
    fixedText(report, pairs),
  );
}
