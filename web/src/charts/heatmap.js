// One metric over two axes, as a grid of coloured cells.

import { links } from "../core/router.js";
import { groupByAxis, needsCaution } from "../model/axes.js";
import { quantity } from "../model/format.js";
import { extent, medians } from "../model/results.js";
import { verdictFrames } from "./heatmap-limits.js";
import { textWidth } from "./labels.js";
import { failureMarks } from "./marks.js";
import { facetedFigure, mostPanelsAcross } from "./panels.js";
import { failedPoints } from "./results.js";
import { scaleOf } from "./scales.js";
import { escapeMarkup, metricTitle, pointHoverText } from "./text.js";

/** In pixels. A lower cell has no room for its value. */
const LOWEST_LABELLED_CELL = 20;
/** The pixels that a value leaves free in its cell. */
const CELL_PADDING = 8;
/** The pixels beside the cells that go to margins and the rows' title, and to the colour bar. */
const FRAME_WIDTH = 60;
const COLOUR_BAR_WIDTH = 130;
const PLOT_HEIGHT = 280;
const COLOUR_TICKS = 5;

/** The colours cover at least this factor, so that noise does not fill the whole scale. */
const LEAST_RANGE = 1.2;

/** @typedef {Api["PointReport"]} Point */
/** @typedef {import("../model/axes.js").Axis} Axis */
/** @typedef {import("./results.js").ChartOptions} ChartOptions */

/**
 * The columns and rows that all panels share.
 * @typedef {object} Grid
 * @property {Axis} columnAxis
 * @property {Axis} rowAxis
 * @property {(point: Point) => number} columnOf
 * @property {(point: Point) => number} rowOf
 * @property {boolean} hasRoomForValues
 */

/**
 * Draws the medians of one metric, with a heat map for each facet. The encoding's x axis gives the
 * columns, and its colour axis gives the rows.
 * @param {Canvas} canvas
 * @param {import("../model/axes.js").Encoding & {colour: Axis}} encoding
 * @param {ChartOptions} options
 * @returns {Figure}
 */
export function heatMapFigure(canvas, encoding, options) {
  const { x: columnAxis, colour: rowAxis, facet, points } = encoding;
  const columnScale = scaleOf(columnAxis, true);
  const rowScale = scaleOf(rowAxis, true);
  /** @type {Grid} */
  const grid = {
    columnAxis,
    rowAxis,
    columnOf: columnScale.positionOf,
    rowOf: rowScale.positionOf,
    hasRoomForValues: hasRoomForValues(canvas, encoding, options.metric),
  };
  const colours = colourScale(canvas, points, options);
  // A phone has room for the values or for the colour bar, and the values say more.
  const hasColourBar = !(canvas.isNarrow && grid.hasRoomForValues);

  const panels = groupByAxis(points, facet).map((group, index) => {
    const showscale = hasColourBar && index === 0;
    const heatMap = { ...cells(grid, group.points, options), ...colours, showscale };
    const traces = [
      // Plotly's types lack some of a heat map's attributes.
      /** @type {never} */ (heatMap),
      ...verdictFrames(canvas, grid, group.points, options),
      failedCellMarks(canvas, grid, group.points, options),
      cautionMarks(grid, group.points),
    ];
    return { name: group.name, traces };
  });
  return facetedFigure(canvas, panels, columnScale.layOut, rowScale.layOut(2 * PLOT_HEIGHT));
}

/**
 * Says whether the widest value fits into a cell.
 * @param {Canvas} canvas
 * @param {import("../model/axes.js").Encoding & {colour: Axis}} encoding
 * @param {Api["MetricInfo"]} metric
 */
function hasRoomForValues(canvas, { x: columnAxis, colour: rowAxis, facet, points }, metric) {
  if (PLOT_HEIGHT / rowAxis.values.length < LOWEST_LABELLED_CELL) return false;
  const widest = (/** @type {string[]} */ texts) =>
    extent(texts.map((text) => textWidth(canvas, text))).most;
  const rowLabelWidth = widest(rowAxis.values.map(rowAxis.show));
  const colourBarWidth = canvas.isNarrow ? 0 : COLOUR_BAR_WIDTH;
  const gridWidth = canvas.width - FRAME_WIDTH - rowLabelWidth - colourBarWidth;
  const cellWidth = gridWidth / mostPanelsAcross(canvas, facet) / columnAxis.values.length;
  const values = medians(points, metric.name).map((median) => quantity(median, metric.unit));
  return widest(values) + CELL_PADDING <= cellWidth;
}

/**
 * Returns the number that chooses a value's colour. Plotly has no logarithmic colour scale, so the
 * logarithm is taken here.
 * @param {number} value
 * @param {boolean} isLog
 */
function colourLevel(value, isLog) {
  return isLog ? Math.log(value) : value;
}

/**
 * Builds the colour scale that all panels share, and the bar that explains it.
 * @param {Canvas} canvas
 * @param {Point[]} points
 * @param {ChartOptions} options
 */
function colourScale(canvas, points, { metric, isLog }) {
  const { least, most } = extent(medians(points, metric.name));
  const clearlyWorse = metric.better === "lower" ? least * LEAST_RANGE : most / LEAST_RANGE;
  const levels = [least, most, clearlyWorse].map((value) => colourLevel(value, isLog));
  const { least: zmin, most: zmax } = extent(levels);
  const tickLevels = Array.from(
    { length: COLOUR_TICKS },
    (_, index) => zmin + ((zmax - zmin) * index) / (COLOUR_TICKS - 1),
  );
  const tickValues = isLog ? tickLevels.map(Math.exp) : tickLevels;
  return {
    zmin,
    zmax,
    colorscale: canvas.heat.map((colour, index) => [index / (canvas.heat.length - 1), colour]),
    reversescale: metric.better === "higher",
    colorbar: {
      title: { text: escapeMarkup(metricTitle(metric.name, metric.better)), side: "right" },
      thickness: 12,
      outlinewidth: 0,
      tickvals: tickLevels,
      ticktext: tickValues.map((value) => escapeMarkup(quantity(value, metric.unit))),
    },
  };
}

/**
 * Builds one panel's cells. The cell of a point without a median stays blank.
 * @param {Grid} grid
 * @param {Point[]} points
 * @param {ChartOptions} options
 */
function cells(grid, points, { experimentId, metric, isLog }) {
  /**
   * @template T
   * @param {(point: Point, median: number) => T} entryFor
   * @param {T} blank
   */
  const matrix = (entryFor, blank) => {
    const rows = grid.rowAxis.values.map(() => grid.columnAxis.values.map(() => blank));
    for (const point of points) {
      const median = point.metrics[metric.name]?.median;
      if (median != null) rows[grid.rowOf(point)][grid.columnOf(point)] = entryFor(point, median);
    }
    return rows;
  };
  const cellGap = grid.hasRoomForValues ? 2 : 0;
  return {
    type: "heatmap",
    x: [...grid.columnAxis.values.keys()],
    y: [...grid.rowAxis.values.keys()],
    z: matrix((_, median) => colourLevel(median, isLog), /** @type {number | null} */ (null)),
    text: matrix((_, median) => escapeMarkup(quantity(median, metric.unit)), ""),
    texttemplate: grid.hasRoomForValues ? "%{text}" : "",
    textfont: { size: 12 },
    hovertext: matrix((point) => pointHoverText(point, metric), ""),
    customdata: matrix((point) => links.point(experimentId, point.key), ""),
    hoverongaps: false,
    xgap: cellGap,
    ygap: cellGap,
  };
}

/**
 * Draws a cross for each failed point, in its own cell instead of on the rail.
 * @param {Canvas} canvas
 * @param {Grid} grid
 * @param {Point[]} points
 * @param {ChartOptions} options
 * @returns {Trace}
 */
function failedCellMarks(canvas, grid, points, options) {
  return {
    ...failureMarks(canvas, failedPoints(points, grid.columnOf, options)),
    mode: "markers",
    y: points.filter((point) => point.state === "failed").map(grid.rowOf),
    yaxis: undefined,
  };
}

/**
 * Draws a dot in the cell of each point that needs caution.
 * @param {Grid} grid
 * @param {Point[]} points
 * @returns {Trace}
 */
function cautionMarks(grid, points) {
  const markedPoints = points.filter(needsCaution);
  // Where a cell shows its value, the dot moves to the right edge.
  const offset = grid.hasRoomForValues ? 0.42 : 0;
  return {
    name: "noisy, oversubscribed or dropped",
    mode: "markers",
    x: markedPoints.map((point) => grid.columnOf(point) + offset),
    y: markedPoints.map(grid.rowOf),
    marker: { color: "#ffffff", size: 6, line: { color: "#000000", width: 1 } },
    hoverinfo: "skip",
  };
}
