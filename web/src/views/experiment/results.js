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
import { requirementsByPoint } from "../../model/requirements.js";
import { hasEnded, medians } from "../../model/results.js";
import { picker, switcher } from "../../ui/controls.js";
import { card, emptyState } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { chosenMetric, chosenSweep, sweepsWithPoints } from "./choices.js";
import { pointTable } from "./points.js";

/** With more lines than this, a heat map is the default. */
const MOST_LINES = 12;

/** With more sweeps than this, a report's first page draws only the chosen one. */
const MOST_CHARTS = 12;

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
  return [chartCard(report, sweep, "Chart", sweepPicker), pointsCard(report, sweep)];
}

/**
 * Draws a chart for every sweep, since a reader of a printed report cannot choose among them.
 * @param {Api["Report"]} report
 */
export function resultsOfEverySweep(report) {
  const sweeps = sweepsWithPoints(report);
  if (sweeps.length < 2 || sweeps.length > MOST_CHARTS) return resultsTab(report);
  const charts = sweeps.map(({ outline, number }) => {
    const title = `Sweep ${number}: ${outline.name ?? outline.kernel}`;
    return [
      h("h3", title),
      chartCard(report, sweepOf(report, number - 1), `Chart of sweep ${number}`),
    ];
  });
  return [charts, pointsCard(report, sweepOf(report, sweeps[0].number - 1))];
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
 * @param {string} label
 * @param {Child} [sweepPicker]
 */
function chartCard(report, sweep, label, sweepPicker) {
  const { metric, metricPicker } = chosenMetric(sweep.metrics);
  const encoding = chooseEncoding(sweep, route().query);
  const style = chosenStyle(encoding, metric);
  const controls = h(
    "div.controls",
    sweepPicker,
    metricPicker,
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
