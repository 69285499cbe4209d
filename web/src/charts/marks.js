// Marks that several charts share.

import { needsCaution } from "../model/axes.js";
import { symbolOf } from "./theme.js";

/** With more failures, their crosses are named only in the legend. */
const MOST_NAMED_FAILURES = 6;

/** @typedef {{value?: number | null, low?: number | null, high?: number | null}} Estimate */
/** @typedef {{x: number | string, hover: string, href: string}} Failure */

/**
 * Points that share a colour and a symbol.
 * @typedef {object} MarkGroup
 * @property {string} color
 * @property {number} index Its place among the groups, which chooses its symbol.
 * @property {Api["PointReport"][]} points
 * @property {Estimate[]} estimates One for each point.
 */

/**
 * Draws the intervals of estimates. An estimate without an interval gets no bar.
 * @param {Estimate[]} estimates
 * @param {string} color
 * @param {number} capWidth In pixels.
 * @returns {import("plotly.js").ErrorBar}
 */
export function errorBars(estimates, color, capWidth) {
  return {
    type: "data",
    array: estimates.map(({ value, high }) => distance(value, high)),
    arrayminus: estimates.map(({ value, low }) => distance(low, value)),
    color,
    thickness: 1.5,
    width: capWidth,
  };
}

/**
 * @param {number | null | undefined} from
 * @param {number | null | undefined} to
 */
function distance(from, to) {
  return from == null || to == null ? null : to - from;
}

/**
 * Styles a trace as dots with error bars. A point that needs caution is drawn hollow.
 * @param {MarkGroup} group
 * @param {{isJoined: boolean, isCrowded?: boolean}} options A crowded chart gets smaller marks.
 * @returns {Trace}
 */
export function dotsStyle({ color, index, points, estimates }, { isJoined, isCrowded }) {
  const filledSymbol = symbolOf(index);
  const symbol = points.map((point) =>
    needsCaution(point) ? `${filledSymbol}-open` : filledSymbol,
  );
  return {
    mode: isJoined ? "lines+markers" : "markers",
    line: { color, width: isCrowded ? 1.2 : 2 },
    marker: { color, symbol, size: isCrowded ? 4 : 8, line: { color, width: 1.5 }, opacity: 1 },
    error_y: errorBars(estimates, color, isCrowded ? 0 : 3),
  };
}

/**
 * Draws a line across the whole chart, at a position on one axis.
 * @param {"x" | "y"} axis
 * @param {number | string} position
 * @param {string} color
 * @param {import("plotly.js").Dash} [dash]
 * @returns {Shape}
 */
export function referenceLine(axis, position, color, dash = "solid") {
  const line = { color, width: 1.2, dash };
  return axis === "x"
    ? { type: "line", yref: "paper", x0: position, x1: position, y0: 0, y1: 1, line }
    : { type: "line", xref: "paper", y0: position, y1: position, x0: 0, x1: 1, line };
}

/**
 * Draws failures as crosses along the foot of a chart, on its rail. A failure has no value, and
 * must not look like one.
 * @param {Canvas} canvas
 * @param {Failure[]} failures
 * @returns {Trace}
 */
export function failureMarks(canvas, failures) {
  return {
    name: "failed",
    legendgroup: "failed",
    mode: failures.length > MOST_NAMED_FAILURES ? "markers" : "text+markers",
    text: "failed",
    cliponaxis: false,
    textposition: "top center",
    textfont: { color: canvas.bad },
    yaxis: "y2",
    x: failures.map(({ x }) => x),
    y: failures.map(() => 0.035),
    marker: { symbol: "x", size: 11, color: canvas.bad },
    hovertext: failures.map(({ hover }) => hover),
    customdata: failures.map(({ href }) => href),
  };
}
