// Estimates with their intervals, one to a row: ratios against a baseline, or hosts side by side.

import { extent, withoutMissing } from "../model/results.js";
import { clipApart } from "../model/shortening.js";
import { errorBars, referenceLine } from "./marks.js";
import { labelledAxis } from "./scales.js";
import { escapeMarkup } from "./text.js";

/** In pixels. On a phone, a row's label stands above it. */
const ROW_HEIGHT = 34;
const NARROW_ROW_HEIGHT = 48;
const FRAME_HEIGHT = 70;
const CHARACTER_WIDTH = 6.6;

/** A ratio's axis reaches at least this far each way, so that noise does not look large. */
const LEAST_REACH = 1.1;

/**
 * Sets of ticks above 1. An axis takes the first that reaches far enough, and mirrors it below 1.
 */
const RATIO_TICKS = [
  [1.05, 1.1, 1.15],
  [1.1, 1.25, 1.5],
  [1.25, 1.5, 2],
  [1.5, 2, 3, 5],
  [2, 5, 10, 20],
];

/**
 * @typedef {object} Row
 * @property {string} label
 * @property {string} finding The result in words, which stands at the right of the row.
 * @property {"good" | "bad" | "muted"} tone
 * @property {number | null} [value]
 * @property {number | null} [low]
 * @property {number | null} [high]
 * @property {string} hover
 * @property {string} href
 */

/** @type {{tone: Row["tone"], symbol: string}[]} */
const MARKERS = [
  { tone: "good", symbol: "circle" },
  { tone: "bad", symbol: "square" },
  { tone: "muted", symbol: "diamond" },
];

/**
 * Draws a forest plot, with the first row at the top.
 * @param {Canvas} canvas
 * @param {Row[]} rows
 * @param {LayoutAxis} xAxis
 * @param {number} referenceValue Is marked with a dashed line.
 * @returns {Figure}
 */
export function forestFigure(canvas, rows, xAxis, referenceValue) {
  const { isNarrow } = canvas;
  const longestFinding = Math.max(...rows.map(({ finding }) => finding.length));
  const findingWidth = CHARACTER_WIDTH * longestFinding + 20;
  const labelWidth = isNarrow ? canvas.width - findingWidth - 20 : canvas.width / 2.5;
  const labels = clipApart(
    rows.map(({ label }) => label),
    Math.floor(labelWidth / CHARACTER_WIDTH),
  );
  const rowHeight = isNarrow ? NARROW_ROW_HEIGHT : ROW_HEIGHT;
  return {
    data: MARKERS.map(({ tone, symbol }) => marksOfTone(canvas, rows, tone, symbol)),
    layout: {
      height: FRAME_HEIGHT + rows.length * rowHeight,
      showlegend: false,
      margin: { r: isNarrow ? 10 : findingWidth, t: 8 },
      xaxis: { ...xAxis, showgrid: true },
      yaxis: {
        ...labelledAxis("", [...rows.keys()], labels),
        range: [rows.length - 0.5, -0.7],
        showgrid: true,
        showticklabels: !isNarrow,
        tickfont: { color: canvas.text },
        ticksuffix: " ",
        fixedrange: true,
      },
      shapes: [referenceLine("x", referenceValue, canvas.muted, "dash")],
      annotations: rows.flatMap((row, index) => rowTexts(canvas, row, labels[index], index)),
    },
  };
}

/**
 * Draws the rows of one tone that have a value.
 * @param {Canvas} canvas
 * @param {Row[]} rows
 * @param {Row["tone"]} tone
 * @param {string} symbol
 * @returns {Trace}
 */
function marksOfTone(canvas, rows, tone, symbol) {
  const markedRows = rows.filter((row) => row.tone === tone && row.value != null);
  const color = canvas[tone];
  return {
    mode: "markers",
    x: markedRows.map((row) => row.value ?? null),
    y: markedRows.map((row) => rows.indexOf(row)),
    marker: { color, symbol, size: 10 },
    error_x: errorBars(markedRows, color, 4),
    hovertext: markedRows.map((row) => row.hover),
    customdata: markedRows.map((row) => row.href),
  };
}

/**
 * Writes a row's finding at its right. On a phone, the label and the finding stand above the row.
 * @param {Canvas} canvas
 * @param {Row} row
 * @param {string} label
 * @param {number} rowIndex
 * @returns {Annotation[]}
 */
function rowTexts(canvas, row, label, rowIndex) {
  /** @type {Annotation} */
  const placement = {
    y: rowIndex,
    xref: "paper",
    showarrow: false,
    yshift: canvas.isNarrow ? 16 : 0,
    bgcolor: canvas.surface,
  };
  const finding = {
    ...placement,
    text: escapeMarkup(row.finding),
    x: 1,
    font: { color: canvas[row.tone] },
  };
  if (!canvas.isNarrow) return [{ ...finding, xanchor: "left", xshift: 10 }];
  return [
    { ...finding, xanchor: "right", xshift: 0 },
    {
      ...placement,
      text: escapeMarkup(label),
      x: 0,
      xanchor: "left",
      font: { color: canvas.text },
    },
  ];
}

/**
 * Lays out an axis for ratios. It is logarithmic, so that twice as fast lies as far from 1 as twice
 * as slow.
 * @param {Row[]} rows
 * @param {string} title
 * @returns {LayoutAxis}
 */
export function ratioAxis(rows, title) {
  const ratios = withoutMissing(rows.flatMap(({ value, low, high }) => [value, low, high]));
  const { least, most } = extent([...ratios, LEAST_REACH, 1 / LEAST_REACH]);
  const logLeast = Math.log10(least);
  const logMost = Math.log10(most);
  const padding = (logMost - logLeast) / 20;
  const reach = 10 ** Math.max(logMost, -logLeast);
  const ticksAbove = RATIO_TICKS.find((set) => Math.max(...set) >= reach) ?? [10, 100, 1000, 1e4];
  const ticksBelow = ticksAbove.map((tick) => Number((1 / tick).toPrecision(2)));
  const ticks = [1, ...ticksAbove, ...ticksBelow];
  return {
    title: { text: title },
    type: "log",
    range: [logLeast - padding, logMost + padding],
    tickvals: ticks,
    ticktext: ticks.map((tick) => `${tick}×`),
  };
}
