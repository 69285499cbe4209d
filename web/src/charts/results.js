// An experiment's main chart: lines along a numeric axis, and bars for separate values.

import { links } from "../core/router.js";
import { groupByAxis, needsCaution } from "../model/axes.js";
import { quantity } from "../model/format.js";
import { extent, medians } from "../model/results.js";
import { limitLines, limitTrace, limitValues, missTrace } from "./limits.js";
import { dotsStyle, errorBars, failureMarks } from "./marks.js";
import { facetedFigure, mostPanelsAcross } from "./panels.js";
import { quantityAxis, scaleOf } from "./scales.js";
import { escapeMarkup, hoverText, metricTitle, pointHoverText } from "./text.js";
import { colourOf, faded } from "./theme.js";

/** The widths of a whole group of bars and of one bar, as shares of the step between two values. */
const GROUP_WIDTH = 0.72;
const WIDEST_BAR = 0.3;

/** In pixels. A narrower bar has no room for its value. */
const NARROWEST_LABELLED_BAR = 52;

/** In a panel with more points, markers shrink and error bars lose their caps. */
const MOST_FULL_SIZE_MARKS = 200;

/** @typedef {Api["PointReport"]} Point */
/** @typedef {import("../model/axes.js").Encoding} Encoding */
/** @typedef {import("./marks.js").MarkGroup} MarkGroup */
/** @typedef {import("./scales.js").Scale} Scale */
/**
 * @typedef {object} ChartOptions
 * @property {number} experimentId
 * @property {Api["MetricInfo"]} metric
 * @property {boolean} isLog
 * @property {import("../model/requirements.js").RequirementsByPoint} [requirements] On that metric.
 */

/**
 * Draws the medians of one metric, with a panel for each facet.
 * @param {Canvas} canvas
 * @param {Encoding} encoding
 * @param {ChartOptions} options
 * @returns {Figure}
 */
export function resultsFigure(canvas, encoding, options) {
  const { metric, isLog } = options;
  const scale = scaleOf(encoding.x);
  const panels = groupByAxis(encoding.points, encoding.facet).map(({ name, points }) => ({
    name,
    traces: panelTraces(canvas, { ...encoding, points }, options, scale),
  }));
  const ceilingValues = encoding.points.flatMap(({ ceiling }) =>
    ceiling?.metric === metric.name ? [ceiling.value] : [],
  );
  const limits = encoding.points.flatMap(({ key }) => options.requirements?.get(key) ?? []);
  const drawnLimits = limitValues(limits).filter((value) => !isLog || value > 0);
  const values = [...medians(encoding.points, metric.name), ...ceilingValues, ...drawnLimits];
  const yAxis = quantityAxis(metricTitle(metric.name, metric.better), metric.unit, values, isLog);
  const figure = facetedFigure(canvas, panels, scale.layOut, { ...yAxis, rangemode: "tozero" });
  // The bars are already placed side by side, so Plotly must not move them.
  return { ...figure, layout: { ...figure.layout, barmode: "overlay" } };
}

/**
 * Draws one panel: the marks of each colour, the ceilings, the limits and the failures.
 * @param {Canvas} canvas
 * @param {Encoding} encoding Holds only this panel's points.
 * @param {ChartOptions} options
 * @param {Scale} scale
 */
function panelTraces(canvas, { x, colour, facet, points }, options, scale) {
  const colourCount = colour?.values.length ?? 1;
  // On a discrete scale, each colour has a slot of its own around the value's position.
  const slotWidth = scale.isDiscrete ? Math.min(GROUP_WIDTH / colourCount, WIDEST_BAR) : 0;
  const slotPixels = (slotWidth * canvas.width) / x.values.length / mostPanelsAcross(canvas, facet);
  // A bar's length means nothing on a logarithmic scale.
  const usesBars = scale.isDiscrete && !options.isLog;
  const dotOptions = {
    isJoined: !scale.isDiscrete,
    isCrowded: points.length > MOST_FULL_SIZE_MARKS,
  };

  /** @type {Trace[]} */
  const traces = [];
  const failures = [];
  const placedPoints = [];
  for (const colourGroup of groupByAxis(points, colour)) {
    const slotOffset = (colourGroup.index - (colourCount - 1) / 2) * slotWidth;
    const positionOf = (/** @type {Point} */ point) => scale.positionOf(point) + slotOffset;
    const leftToRight = colourGroup.points.toSorted((a, b) => positionOf(a) - positionOf(b));
    const group = {
      color: colourOf(canvas, colourGroup.index, colourCount),
      index: colourGroup.index,
      points: leftToRight,
      estimates: leftToRight.map((point) => medianEstimate(point, options.metric)),
    };
    const marks = unstyledMarks(colourGroup.name, group, positionOf, options);
    const style = usesBars ? barsStyle(canvas, group, slotWidth) : dotsStyle(group, dotOptions);
    traces.push({ ...marks, ...style });
    if (slotPixels >= NARROWEST_LABELLED_BAR) {
      traces.push(valueLabels(canvas, marks, group, options.metric.unit));
    }
    placedPoints.push(...leftToRight.map((point) => ({ point, x: positionOf(point) })));
    failures.push(...failedPoints(leftToRight, positionOf, options));
  }
  return [
    ...traces,
    ceilingLines(canvas, points, options.metric, scale),
    ...requirementTraces(canvas, placedPoints, options, slotWidth),
    failureMarks(canvas, failures),
  ];
}

/**
 * Draws the limits of a panel's points, and rings the points that missed one.
 * @param {Canvas} canvas
 * @param {{point: Point, x: number}[]} placedPoints
 * @param {ChartOptions} options
 * @param {number} slotWidth The width of a bar's slot, which its limit spans.
 */
function requirementTraces(canvas, placedPoints, { metric, requirements }, slotWidth) {
  const verdictsAt = (/** @type {{point: Point}} */ { point }) =>
    requirements?.get(point.key) ?? [];
  const places = [...Map.groupBy(placedPoints, ({ x }) => x)]
    .map(([x, placedHere]) => ({ x, limits: placedHere.flatMap(verdictsAt) }))
    .toSorted((a, b) => a.x - b.x);
  const lines = limitLines(places, metric.unit).map((line) => ({
    ...line,
    from: Number(line.from) - slotWidth / 2,
    to: Number(line.to) + slotWidth / 2,
  }));
  const misses = placedPoints
    .filter((placed) => verdictsAt(placed).some(({ verdict }) => verdict === "missed"))
    .map(({ point, x }) => ({ x, y: point.metrics[metric.name]?.median }));
  return [limitTrace(canvas, lines), missTrace(canvas, misses)];
}

/**
 * @param {Point} point
 * @param {Api["MetricInfo"]} metric
 */
function medianEstimate(point, metric) {
  const summary = point.metrics[metric.name];
  return { value: summary?.median, low: summary?.low, high: summary?.high };
}

/**
 * Builds what bars and dots have in common: their positions, hover labels and links.
 * @param {string} name
 * @param {MarkGroup} group
 * @param {(point: Point) => number} positionOf
 * @param {ChartOptions} options
 * @returns {Trace}
 */
function unstyledMarks(name, { index, points, estimates }, positionOf, { experimentId, metric }) {
  return {
    name: escapeMarkup(name),
    legendgroup: `colour ${index}`,
    x: points.map(positionOf),
    y: estimates.map(({ value }) => value ?? null),
    hovertext: points.map((point) => pointHoverText(point, metric)),
    customdata: points.map((point) => links.point(experimentId, point.key)),
  };
}

/**
 * Lists the failed points, in the form that `failureMarks` draws.
 * @param {Point[]} points
 * @param {(point: Point) => number} positionOf
 * @param {ChartOptions} options
 */
export function failedPoints(points, positionOf, { experimentId, metric }) {
  return points
    .filter((point) => point.state === "failed")
    .map((point) => ({
      x: positionOf(point),
      hover: pointHoverText(point, metric),
      href: links.point(experimentId, point.key),
    }));
}

/**
 * Styles a trace as bars with error bars. A point that needs caution is hatched.
 * @param {Canvas} canvas
 * @param {MarkGroup} group
 * @param {number} slotWidth
 * @returns {Trace}
 */
function barsStyle(canvas, { color, points, estimates }, slotWidth) {
  const pattern = {
    shape: points.map((point) => (needsCaution(point) ? "/" : "")),
    fillmode: "overlay",
    fgcolor: canvas.surface,
    fgopacity: 0.45,
    solidity: 0.2,
    size: 9,
  };
  return {
    type: "bar",
    width: slotWidth * 0.9,
    marker: /** @type {Trace["marker"]} */ ({ color, cornerradius: 4, pattern }),
    error_y: errorBars(estimates, faded(canvas.text, 0.75), 4),
  };
}

/**
 * Writes each median above the top of its interval.
 * @param {Canvas} canvas
 * @param {Trace} marks
 * @param {MarkGroup} group
 * @param {string} unit
 * @returns {Trace}
 */
function valueLabels(canvas, { x, legendgroup }, { estimates }, unit) {
  return {
    mode: "text+markers",
    x,
    legendgroup,
    y: estimates.map(({ value, high }) => high ?? value ?? null),
    text: estimates.map(({ value }) => escapeMarkup(quantity(value, unit))),
    textposition: "top center",
    textfont: { color: canvas.text },
    marker: { opacity: 0, size: 8 },
    cliponaxis: false,
    hoverinfo: "skip",
  };
}

/**
 * Draws the ceilings as dashed lines. A ceiling depends on the number of ranks, so each line spans
 * only the points that it applies to.
 * @param {Canvas} canvas
 * @param {Point[]} points
 * @param {Api["MetricInfo"]} metric
 * @param {Scale} scale
 * @returns {Trace}
 */
function ceilingLines(canvas, points, metric, scale) {
  const limitedPoints = points.filter(({ ceiling }) => ceiling?.metric === metric.name);
  const ceilingName = limitedPoints[0]?.ceiling?.name ?? "";
  const overhang = scale.isDiscrete ? 0.45 : 0;
  const pointsByCeiling = Map.groupBy(limitedPoints, ({ ceiling }) => ceiling?.value ?? 0);
  const lines = [...pointsByCeiling].map(([value, pointsBelow]) => {
    const { least, most } = extent(pointsBelow.map(scale.positionOf));
    const text = quantity(value, metric.unit);
    return { value, text, from: least - overhang, to: most + overhang };
  });
  // Each line is three entries of the trace: its two ends, and a null that parts it from the next.
  return {
    name: escapeMarkup(`ceiling: ${ceilingName}`),
    legendgroup: "ceiling",
    mode: "text+lines+markers",
    x: lines.flatMap(({ from, to }) => [from, to, null]),
    y: lines.flatMap(({ value }) => [value, value, null]),
    text: lines.flatMap(({ text }) => ["", escapeMarkup(text), ""]),
    textposition: "top left",
    cliponaxis: false,
    line: { color: canvas.muted, width: 1.5, dash: "dash" },
    marker: { symbol: "line-ew-open", color: canvas.muted, size: 12 },
    hovertext: lines.flatMap(({ text }) => Array(3).fill(hoverText(ceilingName, text))),
  };
}
