// The scales along a chart's edges, and where values lie on them.

import { isContinuous } from "../model/axes.js";
import { quantity, takesPrefix } from "../model/format.js";
import { extent } from "../model/results.js";
import { escapeMarkup } from "./text.js";

/** Values that span more than this factor get a logarithmic scale by default. */
const WIDE_RANGE = 30;

/** The pixels that the label of a numeric tick needs. */
const TICK_WIDTH = 56;

/**
 * Says whether values are best shown on a logarithmic scale.
 * @param {number[]} values
 */
export function wantsLog(values) {
  const { least, most } = extent(values);
  return least > 0 && most / least > WIDE_RANGE;
}

/**
 * Lays out an axis for measured values. Its ticks carry the unit, as in `20ms`. A unit that takes
 * no prefix goes into the title instead.
 * @param {string} title
 * @param {string} unit
 * @param {number[]} values
 * @param {boolean} [isLog]
 * @returns {LayoutAxis}
 */
export function quantityAxis(title, unit, values, isLog = false) {
  const { least, most } = extent(values);
  const wouldShowKiloseconds = unit === "s" && most >= 1000;
  const isUnitOnTicks = takesPrefix(unit) && !wouldShowKiloseconds;
  const hasLongNumbers = most >= 1e5 && unit !== "s";
  const fullTitle = unit && !isUnitOnTicks ? `${title}, in ${unit}` : title;
  const tickUnit = isUnitOnTicks ? unit : "";
  return {
    title: { text: escapeMarkup(fullTitle) },
    type: isLog ? "log" : "linear",
    // In d3's notation, `s` writes SI prefixes and `,g` writes plain numbers.
    tickformat: isUnitOnTicks || hasLongNumbers ? ".5~s" : ",.5~g",
    ticksuffix: escapeMarkup(tickUnit),
    ...(isLog && logTicks(least, most, tickUnit)),
  };
}

/**
 * Chooses the ticks of a logarithmic axis. Plotly would label ticks between the powers of ten
 * without their unit, so they are either given here or turned off.
 * @param {number} least
 * @param {number} most
 * @param {string} unit
 * @returns {LayoutAxis}
 */
function logTicks(least, most, unit) {
  const decades = Math.log10(most / least);
  if (decades > 0.7 && decades < 2.5) return oneTwoFiveTicks(least, unit);
  if (decades >= 2.5 && decades < 5) return { dtick: 1 };
  return {};
}

/**
 * Puts ticks at 1, 2 and 5 times each power of ten near the values.
 * @param {number} least
 * @param {string} unit
 */
function oneTwoFiveTicks(least, unit) {
  const leastExponent = Math.floor(Math.log10(least));
  const powers = [-1, 0, 1, 2, 3, 4].map((offset) => 10 ** (leastExponent + offset));
  const tickvals = powers.flatMap((power) => [power, 2 * power, 5 * power]);
  // `2.00 ms` becomes `2ms`, to look like Plotly's own ticks.
  const compactLabels = tickvals.map((value) => quantity(value, unit).replace(/\.0+\b| /g, ""));
  return { tickvals, ticktext: compactLabels.map(escapeMarkup) };
}

/**
 * Lays out an axis with labels at given positions. If there are too many, evenly spaced ones are
 * kept.
 * @param {string} title
 * @param {number[]} positions
 * @param {string[]} labels
 * @param {number} [mostTicks]
 * @returns {LayoutAxis}
 */
export function labelledAxis(title, positions, labels, mostTicks = Infinity) {
  const stride = Math.max(1, Math.ceil(positions.length / mostTicks));
  const isKept = (/** @type {unknown} */ _, /** @type {number} */ index) => index % stride === 0;
  return {
    title: { text: escapeMarkup(title) },
    type: "linear",
    tickvals: positions.filter(isKept),
    ticktext: labels.filter(isKept).map(escapeMarkup),
    showgrid: false,
  };
}

/**
 * Lays out a rail: a hidden y axis from 0 at the foot of a chart to 1 at its top. It holds marks
 * that have an x but no value, such as failures.
 * @param {string} [coveredAxis] The y axis that the rail lies over.
 * @returns {LayoutAxis}
 */
export function railAxis(coveredAxis = "y") {
  const overlaying = /** @type {"y"} */ (coveredAxis);
  return { overlaying, range: [0, 1], visible: false, fixedrange: true };
}

/**
 * Where the values of a sweep's axis lie along a chart.
 * @typedef {object} Scale
 * @property {boolean} isDiscrete
 * @property {boolean} isLog
 * @property {(point: Api["PointReport"]) => number} positionOf
 * @property {(width: number) => LayoutAxis} layOut Takes the axis's length in pixels.
 */

/**
 * Makes the scale for an axis of a sweep. Numbers that grow by factors get a logarithmic one.
 * @param {import("../model/axes.js").Axis} axis
 * @param {boolean} [isDiscrete] Spaces the values evenly, whatever they are.
 * @returns {Scale}
 */
export function scaleOf(axis, isDiscrete = !isContinuous(axis)) {
  const { positions, isLog } = isDiscrete
    ? { positions: axis.values.map((_, index) => index), isLog: false }
    : continuousPositions(axis.values);
  const positionsByValue = new Map(axis.values.map((value, index) => [value, positions[index]]));
  const inAxisUnits = (/** @type {number} */ position) => (isLog ? Math.log10(position) : position);
  return {
    isDiscrete,
    isLog,
    positionOf: (point) => positionsByValue.get(axis.valueFor(point)) ?? 0,
    layOut(width) {
      const labels = axis.values.map(axis.show);
      const mostTicks = axis.isNumeric ? width / TICK_WIDTH : Infinity;
      const start = inAxisUnits(positions[0]);
      const end = inAxisUnits(positions[positions.length - 1]);
      const padding = isDiscrete ? 0.5 : (end - start) / 25;
      return {
        ...labelledAxis(axis.name, positions, labels, mostTicks),
        type: isLog ? "log" : "linear",
        range: [start - padding, end + padding],
      };
    },
  };
}

/**
 * Places numbers along a scale. What has no place on it goes a step before the first that has: the
 * rows that lack the key and, on a logarithmic scale, the zero with which tables of sizes start.
 * @param {import("../model/axes.js").Value[]} values In rising order.
 */
function continuousPositions(values) {
  const numbers = values.filter((value) => typeof value === "number");
  const nonZero = numbers.filter((number) => number !== 0);
  const isLog = growsByFactors(nonZero);
  const positions = isLog ? nonZero : numbers;
  const [first, second = first + 1] = positions;
  while (positions.length < values.length) {
    positions.unshift(isLog ? positions[0] / (second / first) : positions[0] - (second - first));
  }
  return { positions, isLog };
}

/**
 * Says whether numbers would crowd the low end of a linear scale, as 1, 2, 4, 8 and 16 do.
 * @param {number[]} numbers In rising order.
 */
function growsByFactors(numbers) {
  if (numbers.length <= 2) return false;
  const first = numbers[0];
  const middle = numbers[Math.floor((numbers.length - 1) / 2)];
  const last = numbers[numbers.length - 1];
  return first > 0 && middle - first < 0.4 * (last - first);
}
