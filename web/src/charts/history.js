// A series over time: its observations, and its levels with their bands.

import { links } from "../core/router.js";
import { dateTime, quantity } from "../model/format.js";
import { limitsText } from "../model/requirements.js";
import { countedValue, quantile, withoutMissing } from "../model/results.js";
import { commitMarks, commitText } from "./history-commits.js";
import {
  alertMark,
  changeMarks,
  noteMarks,
  PLOT_HEIGHT,
  provenanceMarks,
} from "./history-events.js";
import { labelScale, timeScale, valueScale } from "./history-scales.js";
import { limitLines, limitTrace, missTrace } from "./limits.js";
import { errorBars, failureMarks } from "./marks.js";
import { railAxis } from "./scales.js";
import { hoverText, intervalLine } from "./text.js";
import { faded } from "./theme.js";

/** In pixels, with the axis and the legend but without the labels of changes. */
export const HISTORY_HEIGHT = PLOT_HEIGHT + 120;

/** A level's band runs between these quantiles of its observations. */
const BAND_QUANTILES = { low: 0.05, high: 0.95 };

/** @typedef {Api["Observation"]} Observation */
/** @typedef {import("./history-scales.js").XScale["positionOf"]} PositionOf */
/** @typedef {import("./history-scales.js").YScale} YScale */

/**
 * @typedef {object} HistoryOptions
 * @property {string} [labelKey] A label, such as `commit`, to run along x in place of time.
 * @property {number} [alertExperimentId] The experiment that an alert starts with. It is circled.
 */

/**
 * Draws a series' history, with its changes and with what may explain them.
 * @param {Canvas} canvas
 * @param {Api["History"]} history Has at least one observation.
 * @param {HistoryOptions & import("./history-scales.js").ValueOptions} options
 * @returns {Figure}
 */
export function historyFigure(canvas, history, options) {
  const { labelKey, alertExperimentId } = options;
  const { series, observations } = history;
  const xScale = labelKey
    ? labelScale(observations, labelKey, canvas)
    : timeScale(chartedMoments(history), canvas);
  const yScale = valueScale([history], options);
  const { positionOf } = xScale;
  const changes = changeMarks(canvas, history, xScale);
  const notes = noteMarks(canvas, history, xScale);
  return {
    data: [
      ...levelTraces(canvas, history, positionOf),
      ...observationMarks(canvas, history, positionOf, yScale),
      ...requirementTraces(canvas, history, positionOf, yScale),
      ...commitMarks(canvas, history, positionOf),
      provenanceMarks(canvas, history, positionOf),
      alertMark(canvas, history, { positionOf, ...yScale }, alertExperimentId),
      notes.trace,
      // The legend names the crosses, whose own labels would collide on neighbouring runs.
      { ...failureMarks(canvas, failuresOf(observations, positionOf)), mode: "markers" },
    ],
    layout: {
      height: HISTORY_HEIGHT + changes.headroom,
      showlegend: true,
      legend: { traceorder: "normal" },
      // Plotly keeps the user's zoom while this stays the same.
      uirevision: JSON.stringify([series.id, options]),
      xaxis: xScale.axis,
      yaxis: { ...yScale.axis, domain: changes.valueDomain },
      yaxis2: railAxis(),
      shapes: [...changes.shapes, ...notes.shapes],
      annotations: [...changes.annotations, ...(canvas.isNarrow ? [] : notes.annotations)],
    },
  };
}

/**
 * Lists the moments of the observations, and of the notes that follow the first of them.
 * @param {Api["History"]} history
 */
function chartedMoments({ observations, notes }) {
  const start = Date.parse(observations[0].at);
  return [...observations, ...notes].map(({ at }) => at).filter((at) => Date.parse(at) >= start);
}

/**
 * Returns the arrow for a value that is drawn at the edge of the chart, and else undefined.
 * @param {number} value
 * @param {YScale} yScale
 */
export function straySymbol(value, { heightOf }) {
  const height = heightOf(value);
  if (height === value) return undefined;
  return value > height ? "triangle-up-open" : "triangle-down-open";
}

/**
 * Finds the level of each stretch between two changes. A stretch in which fewer than two
 * observations count has none.
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 */
function levelsOf({ observations, changes }, positionOf) {
  const startIndices = [0, ...changes.map(({ index }) => index)];
  return startIndices.flatMap((startIndex, stretch) => {
    const nextStartIndex = startIndices.at(stretch + 1);
    const values = withoutMissing(observations.slice(startIndex, nextStartIndex).map(countedValue));
    if (values.length < 2) return [];
    return {
      from: positionOf(observations[startIndex]),
      to: positionOf(observations[nextStartIndex ?? observations.length - 1]),
      low: quantile(values, BAND_QUANTILES.low),
      high: quantile(values, BAND_QUANTILES.high),
      median: quantile(values, 0.5),
    };
  });
}

/**
 * Draws each level as a line in a band. In the traces, a null parts one level from the next.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @returns {Trace[]}
 */
function levelTraces(canvas, history, positionOf) {
  const levels = levelsOf(history, positionOf);
  const [color] = canvas.series;
  return [
    {
      name: "90% of runs",
      mode: "lines",
      x: levels.flatMap(({ from, to }) => [from, to, to, from, from, null]),
      y: levels.flatMap(({ low, high }) => [low, low, high, high, low, null]),
      fill: "toself",
      fillcolor: faded(color, 0.14),
      line: { width: 0 },
      hoverinfo: "skip",
    },
    {
      name: "level",
      mode: "lines",
      x: levels.flatMap(({ from, to }) => [from, to, null]),
      y: levels.flatMap(({ median }) => [median, median, null]),
      line: { color, width: 2 },
      hoverinfo: "skip",
    },
  ];
}

/**
 * Draws the observations that count as dots, and the excluded ones as crossed circles. Strays
 * are arrows at the edge.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @param {YScale} yScale
 * @returns {Trace[]}
 */
function observationMarks(canvas, { series, observations }, positionOf, yScale) {
  /**
   * @param {Observation[]} marked
   * @returns {Trace}
   */
  const unstyledMarks = (marked) => ({
    mode: "markers",
    x: marked.map(positionOf),
    y: marked.map(({ value }) => yScale.heightOf(Number(value))),
    customdata: marked.map(({ experiment }) => links.experiment(experiment)),
    hovertext: marked.map((observation) => observationHoverText(observation, series.unit)),
  });
  const measured = observations.filter(({ value }) => value != null);
  const symbolOf = (/** @type {Observation} */ { value }) => straySymbol(Number(value), yScale);
  const included = measured.filter((observation) => observation.excluded == null);
  const counted = included.filter((observation) => !symbolOf(observation));
  const strays = included.filter(symbolOf);
  const excluded = measured.filter((observation) => observation.excluded != null);
  const isCrowded = observations.length > canvas.width / 8;
  const [color] = canvas.series;
  return [
    {
      ...unstyledMarks(counted),
      name: "run",
      marker: { color, size: isCrowded ? 4.5 : 7 },
      error_y: errorBars(counted, faded(color, 0.45), 0),
    },
    {
      ...unstyledMarks(strays),
      name: "off the scale",
      cliponaxis: false,
      marker: {
        color,
        symbol: withoutMissing(strays.map(symbolOf)),
        size: 10,
        line: { width: 1.5 },
      },
    },
    {
      ...unstyledMarks(excluded),
      name: "excluded",
      marker: { color: canvas.muted, symbol: "circle-x-open", size: 9 },
    },
  ];
}

/**
 * Draws the limits that each run was held to, and rings the runs that missed them.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @param {YScale} yScale
 */
function requirementTraces(canvas, { series, observations }, positionOf, { heightOf }) {
  const places = observations.map((observation) => ({
    x: positionOf(observation),
    limits: withoutMissing([observation.required]),
  }));
  const misses = observations
    .filter(({ required, excluded }) => required?.verdict === "missed" && excluded == null)
    .map((observation) => ({ x: positionOf(observation), y: heightOf(Number(observation.value)) }));
  // A limit far from the values lies outside the axis, and must not be drawn beside the chart.
  const limits = { ...limitTrace(canvas, limitLines(places, series.unit)), cliponaxis: true };
  return [limits, missTrace(canvas, misses)].filter(({ x }) => x?.length);
}

/**
 * @param {Observation} observation
 * @param {string} unit
 */
function observationHoverText(observation, unit) {
  const { at, experiment, imported, labels, excluded, required, commit } = observation;
  const otherLabels = Object.entries(labels).filter(([, value]) => value !== commit?.hash);
  return hoverText(
    quantity(observation.value, unit),
    intervalLine(observation, (end) => quantity(end, unit)),
    `${dateTime(at)}, experiment ${experiment}${imported ? ", imported" : ""}`,
    observation.submitted_at && `submitted on ${dateTime(observation.submitted_at)}`,
    commit && commitText(commit),
    ...otherLabels.map(([key, value]) => `${key}=${value}`),
    required && `required: ${limitsText(required, unit)}, ${required.verdict}`,
    excluded && `excluded: ${excluded}`,
  );
}

/**
 * @param {Observation[]} observations
 * @param {PositionOf} positionOf
 */
function failuresOf(observations, positionOf) {
  return observations
    .filter(({ value }) => value == null)
    .map((observation) => ({
      x: positionOf(observation),
      hover: hoverText(
        dateTime(observation.at),
        observation.commit && commitText(observation.commit),
        observation.failure,
      ),
      href: links.experiment(observation.experiment),
    }));
}
