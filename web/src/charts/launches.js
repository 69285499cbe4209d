// Inside one point: its launches, and the iterations of one launch.

import { hrefWith } from "../core/router.js";
import { quantity } from "../model/format.js";
import { withoutMissing } from "../model/results.js";
import { failureMarks, referenceLine } from "./marks.js";
import { quantityAxis, railAxis, wantsLog } from "./scales.js";
import { hoverText } from "./text.js";
import { faded } from "./theme.js";

const HEIGHT = 280;

/** With more samples, only their line is drawn. */
const MOST_DOTS = 100;

/**
 * Lays out an axis that counts from 1 to `last`.
 * @param {string} title
 * @param {number} last
 * @returns {LayoutAxis}
 */
function countingAxis(title, last) {
  const padding = Math.max(0.5, last / 50);
  return {
    title: { text: title },
    showgrid: false,
    range: [1 - padding, last + padding],
    dtick: last <= 12 ? 1 : undefined,
  };
}

/**
 * Draws every launch of a point as a dot, over the median and its interval.
 * @param {Canvas} canvas
 * @param {Api["Launch"][]} launches
 * @param {Api["MetricInfo"]} metric
 * @param {Api["MetricReport"] | undefined} summary
 * @param {number | undefined} chosenLaunchId Its dot is drawn larger.
 * @returns {Figure}
 */
export function launchesFigure(canvas, launches, metric, summary, chosenLaunchId) {
  const marks = launches.map((launch, index) => launchMark(launch, index + 1, metric));
  const measuredMarks = marks.filter(({ launch }) => metric.name in launch.values);
  const failedMarks = marks.filter(({ launch }) => launch.state === "failed");
  const values = measuredMarks.map(({ value }) => value);
  const hasValues = values.length > 0;
  // Plotly draws the rail of failures only over an axis that has a trace.
  const emptyTrace = { x: [1], y: [null] };
  const dots = hasValues ? launchDots(canvas, measuredMarks, chosenLaunchId) : emptyTrace;
  return {
    data: [dots, failureMarks(canvas, failedMarks)],
    layout: {
      height: hasValues ? HEIGHT : HEIGHT / 2,
      showlegend: false,
      shapes: medianAndBand(canvas, summary),
      xaxis: countingAxis("launch", launches.length),
      yaxis: { ...quantityAxis(metric.name, metric.unit, values), visible: hasValues },
      yaxis2: railAxis(),
    },
  };
}

/**
 * @param {Api["Launch"]} launch
 * @param {number} launchNumber Counted from 1.
 * @param {Api["MetricInfo"]} metric
 */
function launchMark(launch, launchNumber, metric) {
  const value = launch.values[metric.name];
  const result = launch.state === "failed" ? launch.error : quantity(value, metric.unit);
  return {
    launch,
    value,
    x: launchNumber,
    hover: hoverText(`Launch ${launchNumber}`, result),
    href: hrefWith({ launch: launch.id }),
  };
}

/**
 * @param {Canvas} canvas
 * @param {ReturnType<typeof launchMark>[]} marks
 * @param {number | undefined} chosenLaunchId
 * @returns {Trace}
 */
function launchDots(canvas, marks, chosenLaunchId) {
  const sizes = marks.map(({ launch }) => (launch.id === chosenLaunchId ? 13 : 9));
  const outlineWidths = marks.map(({ launch }) => (launch.id === chosenLaunchId ? 2 : 0));
  return {
    mode: "markers",
    x: marks.map(({ x }) => x),
    y: marks.map(({ value }) => value),
    marker: {
      color: canvas.series[0],
      size: sizes,
      opacity: 1,
      line: { color: canvas.text, width: outlineWidths },
    },
    hovertext: marks.map(({ hover }) => hover),
    customdata: marks.map(({ href }) => href),
  };
}

/**
 * Draws the median as a line and its interval as a band, where they are known.
 * @param {Canvas} canvas
 * @param {Api["MetricReport"] | undefined} summary
 */
function medianAndBand(canvas, summary) {
  const [color] = canvas.series;
  /** @type {Shape[]} */
  const shapes = [];
  if (summary?.median != null) shapes.push(referenceLine("y", summary.median, color));
  if (summary?.low != null && summary.high != null) {
    shapes.push({
      type: "rect",
      layer: "below",
      xref: "paper",
      x0: 0,
      x1: 1,
      y0: summary.low,
      y1: summary.high,
      fillcolor: faded(color, 0.14),
      line: { width: 0 },
    });
  }
  return shapes;
}

/**
 * Draws one launch's samples in order, with a dashed line at the value that the launch reported.
 * @param {Canvas} canvas
 * @param {Api["Reading"]} reading
 * @param {string} unit
 * @returns {Figure}
 */
export function samplesFigure(canvas, { name, value, samples = [] }, unit) {
  const [color] = canvas.series;
  return {
    data: [
      {
        mode: samples.length > MOST_DOTS ? "lines" : "lines+markers",
        x: samples.map((_, index) => index + 1),
        y: samples,
        line: { color, width: 1.2 },
        marker: { size: 5 },
        hovertext: samples.map((sample, index) =>
          hoverText(`Sample ${index + 1}`, quantity(sample, unit)),
        ),
      },
    ],
    layout: {
      height: HEIGHT,
      showlegend: false,
      shapes: withoutMissing([value]).map((reportedValue) =>
        referenceLine("y", reportedValue, canvas.muted, "dash"),
      ),
      xaxis: countingAxis("sample", samples.length),
      yaxis: { ...quantityAxis(name, unit, samples, wantsLog(samples)), rangemode: "tozero" },
    },
  };
}
