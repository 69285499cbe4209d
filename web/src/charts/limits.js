// The limits of requirements, drawn beside the marks that they hold for.

import { limitsText } from "../model/requirements.js";
import { escapeMarkup, hoverText } from "./text.js";

/** With more lines, their figures are given only on hovering. */
const MOST_LABELLED_LINES = 6;

/** @typedef {{min?: number | null, max?: number | null}} Limits */
/** @typedef {{x: number | string, limits: Limits[]}} Place A mark's position, and its limits. */
/**
 * @typedef {object} Line
 * @property {number | string} from
 * @property {number | string} to
 * @property {number} value
 * @property {string} text
 * @property {boolean} endsAtLeftEdge Whether it holds only for the first of several places.
 */

/**
 * Lists the figures of some limits.
 * @param {Limits[]} limits
 */
export function limitValues(limits) {
  return limits.flatMap(({ min, max }) => [min, max]).filter((value) => value != null);
}

/**
 * Joins neighbouring places that have the same limit into one line, so that no line passes a mark
 * that it does not hold for.
 * @param {Place[]} places From left to right.
 * @param {string} unit
 */
export function limitLines(places, unit) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {Map<string, Line>} */
  let openLines = new Map();
  for (const { x, limits } of places) {
    const continuedLines = new Map();
    const endsAtLeftEdge = x === places[0].x && places.length > 1;
    for (const side of /** @type {const} */ (["min", "max"])) {
      for (const value of new Set(limits.map((limit) => limit[side]))) {
        if (value == null) continue;
        const key = `${side} ${value}`;
        const text = limitsText({ [side]: value }, unit);
        const line = openLines.get(key) ?? { from: x, to: x, value, text, endsAtLeftEdge };
        if (!openLines.has(key)) lines.push(line);
        Object.assign(line, { to: x, endsAtLeftEdge });
        continuedLines.set(key, line);
      }
    }
    openLines = continuedLines;
  }
  return lines;
}

/**
 * Draws limits as dotted lines. One that holds for a single mark is a short stroke.
 * @param {Canvas} canvas
 * @param {Line[]} lines
 * @returns {Trace}
 */
export function limitTrace(canvas, lines) {
  const isLabelled = lines.length <= MOST_LABELLED_LINES && !canvas.isNarrow;
  // Each line is three entries of the trace: its two ends, and a null that parts it from the next.
  return {
    name: "required",
    legendgroup: "required",
    mode: isLabelled ? "text+lines+markers" : "lines+markers",
    x: lines.flatMap(({ from, to }) => [from, to, null]),
    y: lines.flatMap(({ value }) => [value, value, null]),
    text: lines.flatMap(({ text }) => ["", escapeMarkup(text), ""]),
    // Plotly takes a position for each entry, which its types do not know.
    textposition: /** @type {any} */ (lines.flatMap((line) => Array(3).fill(labelPosition(line)))),
    textfont: { color: canvas.warn },
    cliponaxis: false,
    line: { color: canvas.warn, width: 2, dash: "dot" },
    marker: { symbol: "line-ew-open", color: canvas.warn, size: 14, line: { width: 2 } },
    hovertext: lines.flatMap(({ text }) => Array(3).fill(hoverText("required", text))),
  };
}

/**
 * To the left of the first mark, a label would run into that of the axis.
 * @param {Line} line
 */
function labelPosition({ endsAtLeftEdge }) {
  return endsAtLeftEdge ? "top right" : "top left";
}

/**
 * Rings the marks that missed a requirement.
 * @param {Canvas} canvas
 * @param {{x: number | string, y: number | null | undefined}[]} misses
 * @returns {Trace}
 */
export function missTrace(canvas, misses) {
  return {
    name: "missed",
    legendgroup: "missed",
    mode: "markers",
    x: misses.map(({ x }) => x),
    y: misses.map(({ y }) => y ?? null),
    cliponaxis: false,
    marker: { symbol: "circle-open", size: 17, color: canvas.bad, line: { width: 2 } },
    hoverinfo: "skip",
  };
}
