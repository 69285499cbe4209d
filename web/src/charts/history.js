// A series over time: its observations, and its levels with their bands.

import { links } from "../core/router.js";
import { clip, dateTime, quantity, wallClock } from "../model/format.js";
import { countedValue, extent, quantile, withoutMissing } from "../model/results.js";
import { alertMark, changeMarks, noteMarks, provenanceMarks } from "./history-events.js";
import { errorBars, failureMarks } from "./marks.js";
import { labelledAxis, quantityAxis, railAxis } from "./scales.js";
import { hoverText, intervalLine, metricTitle } from "./text.js";
import { faded } from "./theme.js";

const HEIGHT = 420;
const MILLISECONDS_PER_DAY = 86_400_000;

/** The scale covers at least this share of the values, so that a steady series looks steady. */
const LEAST_SPAN = 0.1;

/** Room for labels and marks above and below the values, as a share of their span. */
const VALUE_PADDING = 0.22;

/** A level's band runs between these quantiles of its observations. */
const BAND_QUANTILES = { low: 0.05, high: 0.95 };

/** The pixels that a tick's label needs. */
const TICK_WIDTH = 90;

const LABEL_CHARACTERS = 10;

/** @typedef {Api["Observation"]} Observation */
/** @typedef {import("./history-events.js").PositionOf} PositionOf */

/**
 * @typedef {object} HistoryOptions
 * @property {string} [labelKey] A label, such as `commit`, to run along x in place of time.
 * @property {boolean} [isLog]
 * @property {boolean} [isFromZero]
 * @property {number} [alertExperimentId] The experiment that an alert starts with. It is circled.
 */

/**
 * Draws a series' history, with its changes and with what may explain them.
 * @param {Canvas} canvas
 * @param {Api["History"]} history Has at least one observation.
 * @param {HistoryOptions} options
 * @returns {Figure}
 */
export function historyFigure(canvas, history, options) {
  const { labelKey, isLog, isFromZero, alertExperimentId } = options;
  const { series, observations } = history;
  const positionOf = labelKey ? positionByOrder(observations) : positionByTime;
  const changes = changeMarks(canvas, history, positionOf);
  const notes = noteMarks(canvas, history, labelKey ? positionOf : undefined);
  const values = withoutMissing(observations.map(({ value }) => value));
  const yTitle = metricTitle(series.metric, series.better);
  const mostTicks = canvas.width / TICK_WIDTH;
  return {
    data: [
      ...levelTraces(canvas, history, positionOf),
      ...observationMarks(canvas, history, positionOf),
      provenanceMarks(canvas, history, positionOf),
      alertMark(canvas, history, positionOf, alertExperimentId),
      notes.trace,
      failureMarks(canvas, failuresOf(observations, positionOf)),
    ],
    layout: {
      height: HEIGHT,
      showlegend: true,
      legend: { traceorder: "normal" },
      // Plotly keeps the user's zoom while this stays the same.
      uirevision: `${series.id} ${labelKey} ${isLog} ${isFromZero}`,
      xaxis: labelKey ? labelAxis(observations, labelKey, mostTicks) : timeAxis(history, mostTicks),
      yaxis: {
        ...quantityAxis(yTitle, series.unit, values, isLog),
        range: valueRange(observations, options),
      },
      yaxis2: railAxis(),
      shapes: [...changes.shapes, ...notes.shapes],
      annotations: [...changes.annotations, ...(canvas.isNarrow ? [] : notes.annotations)],
    },
  };
}

/** @param {Observation} observation */
function positionByTime(observation) {
  return wallClock(observation.at);
}

/**
 * @param {Observation[]} observations
 * @returns {PositionOf}
 */
function positionByOrder(observations) {
  const indices = new Map(observations.map((observation, index) => [observation, index]));
  return (observation) => indices.get(observation) ?? 0;
}

/**
 * Lays out an x axis that names each observation by one of its labels.
 * @param {Observation[]} observations
 * @param {string} labelKey
 * @param {number} mostTicks
 */
function labelAxis(observations, labelKey, mostTicks) {
  const tickTexts = observations.map(({ labels }) =>
    clip(labels[labelKey] ?? "", LABEL_CHARACTERS),
  );
  return labelledAxis(labelKey, [...observations.keys()], tickTexts, mostTicks);
}

/**
 * Lays out an x axis from the first observation to the latest observation or note.
 * @param {Api["History"]} history
 * @param {number} mostTicks
 * @returns {LayoutAxis}
 */
function timeAxis({ observations, notes }, mostTicks) {
  const start = Date.parse(observations[0].at);
  const end = extent([...observations, ...notes].map(({ at }) => Date.parse(at))).most;
  const padding = (end - start) / 40 || MILLISECONDS_PER_DAY;
  const range = [start - padding, end + padding].map((time) =>
    wallClock(new Date(time).toISOString()),
  );
  return { type: "date", showgrid: false, tickangle: 0, nticks: Math.ceil(mostTicks), range };
}

/**
 * Returns the y axis's range, which covers every value and interval. For a logarithmic axis, Plotly
 * takes the range as logarithms.
 * @param {Observation[]} observations
 * @param {HistoryOptions} options
 */
function valueRange(observations, { isLog, isFromZero }) {
  const values = withoutMissing(observations.flatMap(({ value, low, high }) => [value, low, high]));
  const inAxisUnits = isLog ? values.filter((value) => value > 0).map(Math.log10) : values;
  const { least, most } = extent(inAxisUnits);
  if (isFromZero) {
    const top = Math.max(0, most) * (1 + VALUE_PADDING);
    return [Math.min(0, least), top || 1];
  }
  const narrowestSpan = isLog ? Math.log10(1 + LEAST_SPAN) : Math.abs(most) * LEAST_SPAN;
  const span = Math.max(most - least, narrowestSpan) || 1;
  const middle = (least + most) / 2;
  const reach = span * (0.5 + VALUE_PADDING);
  return [middle - reach, middle + reach];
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
 * Draws the observations that count as dots, and the excluded ones as crossed circles.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @returns {Trace[]}
 */
function observationMarks(canvas, { series, observations }, positionOf) {
  /**
   * @param {Observation[]} marked
   * @returns {Trace}
   */
  const unstyledMarks = (marked) => ({
    mode: "markers",
    x: marked.map(positionOf),
    y: marked.map(({ value }) => value ?? null),
    customdata: marked.map(({ experiment }) => links.experiment(experiment)),
    hovertext: marked.map((observation) => observationHoverText(observation, series.unit)),
  });
  const measured = observations.filter(({ value }) => value != null);
  const counted = measured.filter((observation) => observation.excluded == null);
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
      ...unstyledMarks(excluded),
      name: "excluded",
      marker: { color: canvas.muted, symbol: "circle-x-open", size: 9 },
    },
  ];
}

/**
 * @param {Observation} observation
 * @param {string} unit
 */
function observationHoverText(observation, unit) {
  const { at, experiment, imported, labels, excluded } = observation;
  return hoverText(
    quantity(observation.value, unit),
    intervalLine(observation, (end) => quantity(end, unit)),
    `${dateTime(at)}, experiment ${experiment}${imported ? ", imported" : ""}`,
    ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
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
      hover: hoverText(dateTime(observation.at), observation.failure),
      href: links.experiment(observation.experiment),
    }));
}
