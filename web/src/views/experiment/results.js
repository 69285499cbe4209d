// The results tab: the main chart with its choices, above the table of points.

import { chart } from "../../charts/chart.js";
import { heatMapFigure } from "../../charts/heatmap.js";
import { resultsFigure } from "../../charts/results.js";
import { wantsLog } from "../../charts/scales.js";
import { h } from "../../core/dom.js";
import { hrefWith, route } from "../../core/router.js";
import {
  chooseEncoding,
  MOST_FACETS,
  NO_AXIS,
  needsCaution,
  queryWithRole,
  sweepOf,
} from "../../model/axes.js";
import { fixedText } from "../../model/fixed.js";
import { clip, interval, quantity } from "../../model/format.js";
import { requirementsByPoint } from "../../model/requirements.js";
import { hasEnded, medians } from "../../model/results.js";
import { picker, switcher } from "../../ui/controls.js";
import { card, emptyState } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { table } from "../../ui/table.js";
import { chosenMetric, chosenSweep, sweepsWithPoints } from "./choices.js";
import { patchyNote, pointTable } from "./points.js";

/** With more lines than this, a heat map is the default. */
const MOST_LINES = 12;

/** With more sweeps than this, a report's first page draws only the chosen one. */
const MOST_SWEEPS = 12;

/** The most charts of results on a report's first page, for each experiment. */
const MOST_CHARTS = 36;

/** What the points of a sweep share is cut short here, since a value may be a whole file. */
const FIXED_CHARACTERS = 400;

/** @type {Option[]} */
const CHART_KINDS = [
  ["plot", "chart"],
  ["map", "heat map"],
];

/** @typedef {import("../../model/axes.js").Axis} Axis */
/** @typedef {import("../../model/axes.js").Sweep} Sweep */
/** @typedef {import("../../model/axes.js").Encoding} Encoding */
/** @typedef {import("../../ui/controls.js").Option} Option */

/** @param {Api["Report"]} report */
export function resultsTab(report) {
  const { sweep, sweepPicker } = chosenSweep(report);
  const { metric, metricPicker } = chosenMetric(sweep.metrics);
  const pickers = [sweepPicker, metricPicker];
  return [chartCard(report, sweep, metric, "Chart", pickers), pointsCard(report, sweep)];
}

/** @param {Api["Report"]} report */
export function pointsTab(report) {
  return pointsCard(report, chosenSweep(report).sweep);
}

/**
 * Draws every sweep with each metric that matters, since a reader of a printed report cannot choose
 * among them.
 * @param {Api["Report"]} report
 */
export function resultsOfEverySweep(report) {
  const sweeps = sweepsWithPoints(report).map(({ number }) => {
    const sweep = sweepOf(report, number - 1);
    return { number, sweep, metrics: metricsThatMatter(report, sweep) };
  });
  if (sweeps.length === 0 || sweeps.length > MOST_SWEEPS) return resultsTab(report);
  const mostChartsOfSweep = Math.floor(MOST_CHARTS / sweeps.length);
  const parts = sweeps.map(({ number, sweep, metrics }) => {
    const { name, kernel } = sweep.outline;
    const charts = metrics
      .slice(0, mostChartsOfSweep)
      .map((metric) =>
        chartCard(report, sweep, metric, `Chart of ${metric.name}, sweep ${number}`),
      );
    return [
      sweeps.length > 1 && h("h3", `Sweep ${number}: ${name ?? kernel}`),
      h("p.muted", `Measured with ${clip(fixedText(report, sweep.points), FIXED_CHARACTERS)}`),
      charts,
      sweep.points.length === 1 && sweep.metrics.length > 1 && metricsCard(sweep, number),
    ];
  });
  return [parts, pointsCard(report, sweeps[0].sweep)];
}

/**
 * Lists a sweep's metrics that the address asks for, that are primary at some point, or that are
 * compared or required.
 * @param {Api["Report"]} report
 * @param {Sweep} sweep
 */
function metricsThatMatter(report, { points, metrics }) {
  const { metric, also = "" } = route().query;
  const keys = new Set(points.map(({ key }) => key));
  const verdicts = [...report.requirements, ...report.comparisons];
  const names = new Set([
    metric,
    ...also.split(","),
    ...points.map((point) => point.primary_metric),
    ...report.best.filter(({ point }) => keys.has(point)).map((winner) => winner.metric),
    ...verdicts.filter(({ point }) => keys.has(point ?? "")).map((verdict) => verdict.metric),
  ]);
  const mattering = [...names].flatMap((name) => metrics.filter((known) => known.name === name));
  return mattering.length > 0 ? mattering : metrics.slice(0, 1);
}

/**
 * Lists all that a sweep of one point has measured, such as the ten figures of HPCC.
 * @param {Sweep} sweep
 * @param {number} number
 */
function metricsCard({ points: [point], metrics }, number) {
  const show = (/** @type {string} */ unit) => (/** @type {number} */ end) => quantity(end, unit);
  /** @type {import("../../ui/table.js").Columns<Api["MetricInfo"]>} */
  const columns = [
    { title: "Metric", cell: ({ name }) => name },
    {
      title: "Median",
      look: "number",
      cell: ({ name, unit }) => [
        h("strong", quantity(point.metrics[name].median, unit)),
        patchyNote(point, name),
      ],
    },
    {
      title: "95% interval",
      look: "number",
      cell: ({ name, unit }) => h("span.muted", interval(point.metrics[name], show(unit))),
    },
    { title: "Meaning", look: "wide", cell: ({ help }) => prose(help) },
  ];
  return card("All metrics", table(`Metrics of sweep ${number}`, columns, metrics));
}

/**
 * @param {Api["Report"]} report
 * @param {Sweep} sweep The one whose chosen metric the table gives.
 */
function pointsCard(report, sweep) {
  return card("Points", pointTable(report, chosenMetric(sweep.metrics).metric.name));
}

/**
 * @param {Api["Report"]} report
 * @param {Sweep} sweep
 * @param {Api["MetricInfo"]} metric
 * @param {string} label
 * @param {Child} [pickers] Those of the sweep and the metric. Without them, a heading names it.
 */
function chartCard(report, sweep, metric, label, pickers) {
  const encoding = chooseEncoding(sweep, route().query);
  const style = chosenStyle(encoding, metric);
  const controls = h(
    "div.controls",
    pickers ?? h("strong", metric.name),
    axisPickers(sweep, encoding),
    style.allowsLog &&
      switcher("Scale", "scale", ["linear", "log"], style.isLog ? "log" : "linear"),
    encoding.colour && switcher("Show as", "chart", CHART_KINDS, style.kind),
  );
  const drawing = resultsChart(report, encoding, metric, style);
  return h("section.card", { "aria-label": label }, controls, drawing);
}

/**
 * Returns the scale and the kind of chart that the address asks for, or else those that suit the
 * results.
 * @param {Encoding} encoding
 * @param {Api["MetricInfo"]} metric
 */
function chosenStyle({ colour, points }, metric) {
  const { query } = route();
  const values = medians(points, metric.name);
  const allowsLog = values.every((value) => value > 0);
  const prefersLog = query.scale ? query.scale === "log" : wantsLog(values);
  const hasManyLines = colour && colour.values.length > MOST_LINES;
  const defaultKind = hasManyLines ? "map" : "plot";
  return { allowsLog, isLog: allowsLog && prefersLog, kind: query.chart ?? defaultKind };
}

/**
 * @param {Api["Report"]} report
 * @param {Encoding} encoding
 * @param {Api["MetricInfo"]} metric
 * @param {ReturnType<typeof chosenStyle>} style
 */
function resultsChart(report, encoding, metric, { isLog, kind }) {
  const { x, colour, points } = encoding;
  if (medians(points, metric.name).length === 0) {
    const advice = hasEnded(report)
      ? "The table says what became of each point."
      : "Results appear here as launches finish.";
    return emptyState("No point has a result to draw.", advice);
  }

  const title = `${report.name}: ${metric.name} by ${x.name}`;
  const requirements = requirementsByPoint(report, metric.name);
  const options = { experimentId: report.id, metric, isLog, requirements };
  const fixed = fixedText(report, points);
  if (colour && kind === "map") {
    const caption = [
      prose(metric.help),
      " Medians. A stronger colour is worse.",
      requirements.size > 0 && " A frame gives the verdict of the required limit.",
      ceilingLink(points, metric),
    ];
    return chart(
      title,
      (canvas) => heatMapFigure(canvas, { ...encoding, colour }, options),
      caption,
      fixed,
    );
  }
  const caption = [
    prose(metric.help),
    " Medians, with 95% intervals where there are six launches or more.",
    points.some(needsCaution) && " Hatched or hollow marks are noisy, oversubscribed or dropped.",
    ceilingLink(points, metric),
  ];
  // Of a family of programs, one that never gives this metric gets no entry in the legend.
  const drawnPoints = points.filter(
    (point) => point.state !== "passed" || metric.name in point.metrics,
  );
  return chart(
    title,
    (canvas) => resultsFigure(canvas, { ...encoding, points: drawnPoints }, options),
    caption,
    fixed,
  );
}

/**
 * Links to the metric that has a ceiling, if that is not the one shown.
 * @param {Api["PointReport"][]} points
 * @param {Api["MetricInfo"]} shownMetric
 */
function ceilingLink(points, shownMetric) {
  const ceiling = points.find((point) => point.ceiling)?.ceiling;
  if (!ceiling || ceiling.metric === shownMetric.name) return null;
  const href = hrefWith({ metric: ceiling.metric });
  return [" ", h("a", { href }, `See it against the ${ceiling.name}.`)];
}

/**
 * Draws the pickers for what runs along x, in colour and in facets, and for the values of the other
 * axes. A sweep with fewer than two axes gets none.
 * @param {Sweep} sweep
 * @param {Encoding} encoding
 */
function axisPickers({ axes }, encoding) {
  const { x, colour, facet, fixed } = encoding;
  if (axes.length < 2) return null;
  const axisNames = axes.map(({ name }) => name);
  const colourAxes = axes.filter((axis) => axis !== x);
  const facetAxes = colourAxes.filter((axis) => axis.values.length <= MOST_FACETS);
  const withRole = (/** @type {"x" | "colour" | "facet"} */ role) => (/** @type {string} */ name) =>
    queryWithRole(encoding, role, name);
  return [
    picker("Axis", "x", axisNames, x.name, withRole("x")),
    picker("Colour", "colour", noneOr(colourAxes), colour?.name ?? NO_AXIS, withRole("colour")),
    picker("Facet", "facet", noneOr(facetAxes), facet?.name ?? NO_AXIS, withRole("facet")),
    fixed.map(fixedValuePicker),
  ];
}

/**
 * Lists the options of choosing no axis or one of some axes.
 * @param {Axis[]} axes
 * @returns {Option[]}
 */
function noneOr(axes) {
  return [[NO_AXIS, "none"], ...axes.map(({ name }) => name)];
}

/** @param {Encoding["fixed"][number]} fixed */
function fixedValuePicker({ axis, value: fixedValue }) {
  /** @type {Option[]} */
  const options = axis.values.map((value) => [String(value), axis.show(value)]);
  return picker(`At ${axis.name}`, `at.${axis.name}`, options, String(fixedValue));
}
