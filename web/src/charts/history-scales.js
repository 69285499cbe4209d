// The scales of a history chart: time or a label along x, and values along y.

import { wallClock } from "../model/format.js";
import { fence, valuesWithin } from "../model/history.js";
import { extent } from "../model/results.js";
import { clipApart } from "../model/shortening.js";
import { textWidth } from "./labels.js";
import { limitValues } from "./limits.js";
import { labelledAxis, quantityAxis } from "./scales.js";
import { metricTitle } from "./text.js";

const MILLISECONDS_PER_DAY = 86_400_000;

/** The most pixels that the y axis and the margins take from a chart's width. */
const MARGINS = 110;

/** The pixels that a date on an axis needs, and those between two labels on one. */
const DATE_WIDTH = 90;
const TICK_GAP = 16;

const LABEL_CHARACTERS = 10;

/** Room to the left and the right of the observations, as a share of their span. */
const X_PADDING = 1 / 40;

/** The scale covers at least this share of the values, so that a steady series looks steady. */
const LEAST_SPAN = 0.1;

/** Room above and below the values, as shares of their span. The foot has marks and notes. */
const VALUE_PADDING = { above: 0.1, below: 0.22 };

/** A stray is drawn this share of the span beyond the other values. */
const STRAY_DISTANCE = 0.06;

/** @typedef {Api["Observation"]} Observation */

/**
 * @typedef {object} XScale
 * @property {LayoutAxis} axis
 * @property {boolean} isTime
 * @property {number} length The least pixels that the axis has.
 * @property {(dated: {at: string}) => number | string} positionOf Along a label, it takes only
 *   observations.
 * @property {(dated: {at: string}) => number} pixelOf Gives the same place within `length`.
 */

/**
 * Makes a scale that spans some moments.
 * @param {string[]} moments
 * @param {Canvas} canvas
 * @returns {XScale}
 */
export function timeScale(moments, canvas) {
  const { least, most } = extent(moments.map(Date.parse));
  const padding = (most - least) * X_PADDING || MILLISECONDS_PER_DAY;
  return timeScaleBetween(least - padding, most + padding, canvas.width - MARGINS);
}

/**
 * @param {number} start In milliseconds since 1970.
 * @param {number} end
 * @param {number} length In pixels.
 * @returns {XScale}
 */
export function timeScaleBetween(start, end, length) {
  const range = [start, end].map((time) => wallClock(new Date(time).toISOString()));
  const nticks = Math.max(2, Math.ceil(length / DATE_WIDTH));
  return {
    axis: { type: "date", showgrid: false, tickangle: 0, nticks, range },
    isTime: true,
    length,
    positionOf: ({ at }) => wallClock(at),
    pixelOf: ({ at }) => (length * (Date.parse(at) - start)) / (end - start),
  };
}

/**
 * Makes a scale that spaces observations evenly, and names each by one of its labels.
 * @param {Observation[]} observations
 * @param {string} labelKey
 * @param {Canvas} canvas
 * @returns {XScale}
 */
export function labelScale(observations, labelKey, canvas) {
  const length = canvas.width - MARGINS;
  const fullTexts = observations.map(({ labels }) => labels[labelKey] ?? "");
  const texts = clipApart(fullTexts, LABEL_CHARACTERS);
  const tickWidth = extent(texts.map((text) => textWidth(canvas, text))).most + TICK_GAP;
  /** @type {Map<object, number>} */
  const indices = new Map(observations.map((observation, index) => [observation, index]));
  const positionOf = (/** @type {object} */ observation) => indices.get(observation) ?? 0;
  const padding = Math.max(0.5, observations.length * X_PADDING);
  const span = observations.length - 1 + 2 * padding;
  const axis = labelledAxis(labelKey, [...observations.keys()], texts, length / tickWidth);
  return {
    axis: { ...axis, tickangle: 0, range: [-padding, span - padding] },
    isTime: false,
    length,
    positionOf,
    pixelOf: (observation) => (length * (positionOf(observation) + padding)) / span,
  };
}

/**
 * @typedef {object} ValueOptions
 * @property {boolean} [isLog]
 * @property {boolean} [isFromZero]
 * @property {boolean} [showsStrays] Widens the scale to stray values, which otherwise lie at its edge.
 */

/**
 * @typedef {object} YScale
 * @property {LayoutAxis} axis
 * @property {(value: number) => number} heightOf Gives the value at which a value is drawn.
 */

/**
 * Makes a scale for the values of histories that share a unit.
 * @param {Api["History"][]} histories
 * @param {ValueOptions} options
 * @returns {YScale}
 */
export function valueScale(histories, { isLog, isFromZero, showsStrays }) {
  const [{ series }] = histories;
  const bounds = fence(showsStrays ? [] : histories);
  const values = [...valuesWithin(histories, bounds), ...limitsInView(histories, bounds)].filter(
    (value) => !isLog || value > 0,
  );
  // For a logarithmic axis, Plotly takes the range as logarithms.
  const toAxis = (/** @type {number} */ value) => (isLog ? Math.log10(value) : value);
  const fromAxis = (/** @type {number} */ place) => (isLog ? 10 ** place : place);

  const { least, most } = extent([...values.map(toAxis), ...(isFromZero ? [0] : [])]);
  const narrowestSpan = isLog ? Math.log10(1 + LEAST_SPAN) : Math.abs(most) * LEAST_SPAN;
  const span = Math.max(most - least, narrowestSpan) || 1;
  const foot = (least + most - span) / 2;
  const top = foot + span;
  const start = isFromZero && least === 0 ? 0 : foot - span * VALUE_PADDING.below;
  const range = [start, top + span * VALUE_PADDING.above];

  const hasOneMetric = histories.every((history) => history.series.metric === series.metric);
  const title = metricTitle(hasOneMetric ? series.metric : "value", series.better);
  return {
    axis: { ...quantityAxis(title, series.unit, values, isLog), range },
    heightOf(value) {
      const distance = span * STRAY_DISTANCE;
      if (value > bounds.most) return Math.min(value, fromAxis(top + distance));
      if (value >= bounds.least && !(isLog && value <= 0)) return value;
      return Math.max(value, fromAxis(Math.max(start, foot - distance)));
    },
  };
}

/**
 * Lists the required limits that the axis makes room for: those that a run has not met, and those
 * that are near enough not to flatten the history.
 * @param {Api["History"][]} histories
 * @param {{least: number, most: number}} bounds
 */
function limitsInView(histories, { least, most }) {
  const observations = histories.flatMap((history) => history.observations);
  return observations.flatMap(({ required, value }) => {
    if (!required || value == null) return [];
    const isNear = (/** @type {number} */ limit) =>
      (least <= limit && limit <= most) || Math.abs(limit - value) <= Math.abs(value);
    return limitValues([required]).filter((limit) => required.verdict !== "met" || isNear(limit));
  });
}
