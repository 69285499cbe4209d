// Estimates with their intervals, one to a row: ratios against a baseline, or hosts side by side.

import { clip } from "../model/format.js";
import { extent, present } from "../model/results.js";
import { errorBars, labelledAxis, plain, rule } from "./style.js";

/** In pixels. On a phone, a row's label stands above it. */
const ROW_HEIGHT = 34;
const NARROW_ROW_HEIGHT = 48;
const FRAME_HEIGHT = 70;
const CHARACTER_WIDTH = 6.6;

/** A ratio's axis reaches at least this far each way, so that noise does not look large. */
const LEAST_REACH = 1.1;

/** The first set that reaches far enough marks the axis, on both sides of 1. */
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
 * @property {string} finding Stands at its right.
 * @property {"good" | "bad" | "muted"} tone
 * @property {number | null} [value]
 * @property {number | null} [low]
 * @property {number | null} [high]
 * @property {string} hover
 * @property {string} href
 */

const SYMBOLS = { good: "circle", bad: "square", muted: "diamond" };

/** @param {Canvas} canvas @param {Row[]} rows @param {LayoutAxis} xaxis @param {number} reference @returns {Figure} */
export function forestFigure(canvas, rows, xaxis, reference) {
  const { isNarrow } = canvas;
  const data = Object.entries(SYMBOLS).map(([tone, symbol]) => {
    const own = rows.filter((row) => row.tone === tone && row.value != null);
    const color = canvas[/** @type {Row["tone"]} */ (tone)];
    /** @type {Trace} */
    const trace = {
      mode: "markers",
      x: own.map(({ value }) => value ?? null),
      y: own.map((row) => rows.indexOf(row)),
      marker: { color, symbol, size: 10 },
      error_x: errorBars(own, color, 4),
      hovertext: own.map((row) => row.hover),
      customdata: own.map((row) => row.href),
    };
    return trace;
  });
  /** @param {string} text @param {number} y @param {Annotation} look @returns {Annotation} */
  const remark = (text, y, look) => ({
    text: plain(text),
    y,
    xref: "paper",
    showarrow: false,
    yshift: isNarrow ? 16 : 0,
    bgcolor: canvas.surface,
    ...look,
  });
  const findingWidth =
    CHARACTER_WIDTH * Math.max(...rows.map(({ finding }) => finding.length)) + 20;
  const room = isNarrow ? canvas.width - findingWidth - 20 : canvas.width / 2.5;
  const labels = rows.map(({ label }) => clip(label, Math.floor(room / CHARACTER_WIDTH)));
  const annotations = rows.flatMap(({ finding, tone }, y) => [
    remark(finding, y, {
      x: 1,
      xanchor: isNarrow ? "right" : "left",
      xshift: isNarrow ? 0 : 10,
      font: { color: canvas[tone] },
    }),
    ...(isNarrow
      ? [remark(labels[y], y, { x: 0, xanchor: "left", font: { color: canvas.text } })]
      : []),
  ]);
  return {
    data,
    layout: {
      height: FRAME_HEIGHT + rows.length * (isNarrow ? NARROW_ROW_HEIGHT : ROW_HEIGHT),
      showlegend: false,
      margin: { r: isNarrow ? 10 : findingWidth, t: 8 },
      xaxis: { ...xaxis, showgrid: true },
      yaxis: {
        ...labelledAxis("", [...rows.keys()], labels),
        range: [rows.length - 0.5, -0.7],
        showgrid: true,
        showticklabels: !isNarrow,
        tickfont: { color: canvas.text },
        ticksuffix: " ",
        fixedrange: true,
      },
      shapes: [rule("x", reference, canvas.muted, "dash")],
      annotations,
    },
  };
}

/** Logarithmic, so that twice as fast lies as far from 1 as twice as slow. @param {Row[]} rows @param {string} title @returns {LayoutAxis} */
export function ratioAxis(rows, title) {
  const ends = present(rows.flatMap(({ value, low, high }) => [value, low, high]));
  const [from, to] = extent([...ends, LEAST_REACH, 1 / LEAST_REACH]).map(Math.log10);
  const room = (to - from) / 20;
  const reach = 10 ** Math.max(to, -from);
  const above = RATIO_TICKS.find((own) => Math.max(...own) >= reach) ?? [10, 100, 1000, 1e4];
  const ticks = [1, ...above, ...above.map((tick) => Number((1 / tick).toPrecision(2)))];
  return {
    title: { text: title },
    type: "log",
    range: [from - room, to + room],
    tickvals: ticks,
    ticktext: ticks.map((tick) => `${tick}×`),
  };
}
