// Facets: a panel for each value of an axis, side by side and on shared scales.

import { railAxis } from "./scales.js";
import { escapeMarkup } from "./text.js";

/** In pixels. */
const NARROWEST_PANEL = 300;
const SINGLE_ROW_HEIGHT = 400;
const ROW_HEIGHT = 330;
const COLUMN_GAP = 24;
const ROW_GAP = 84;
const HEADING_HEIGHT = 26;

/** A legend with more entries stands beside the chart, where it can scroll. */
const LONGEST_LEGEND = 12;

/** @typedef {{name: string, traces: Trace[]}} Panel */

/**
 * Returns how many panels share the chart's width at most, for judging whether labels fit.
 * @param {Canvas} canvas
 * @param {import("../model/axes.js").Axis | undefined} facet
 */
export function mostPanelsAcross(canvas, facet) {
  if (canvas.isNarrow || !facet) return 1;
  return facet.values.length;
}

/**
 * Arranges panels in a grid, as one figure with one legend. A trace that asks for the axis `y2`
 * goes on its panel's rail.
 * @param {Canvas} canvas
 * @param {Panel[]} panels
 * @param {(width: number) => LayoutAxis} layOutX Lays out the x axis for a panel's width.
 * @param {LayoutAxis} yAxis
 * @returns {Figure}
 */
export function facetedFigure(canvas, panels, layOutX, yAxis) {
  const grid = panelGrid(canvas, panels.length);
  /** @type {Layout} */
  const layout = { height: grid.height };
  /** @type {Trace[]} */
  const data = [];
  /** @type {Annotation[]} */
  const headings = [];
  const traceNames = new Set();

  for (const [index, panel] of panels.entries()) {
    const cell = gridCell(grid, index);
    Object.assign(layout, cellAxes(cell, layOutX(canvas.width / grid.columns), yAxis));
    if (panel.name) headings.push(heading(canvas, panel.name, cell));
    for (const trace of panel.traces.filter(({ x }) => x?.length)) {
      // The panels repeat each other's traces, and the legend names each of them once.
      const showlegend = Boolean(trace.name) && !traceNames.has(trace.name);
      traceNames.add(trace.name);
      const ySuffix = trace.yaxis ? cell.railSuffix : cell.axisSuffix;
      data.push({ ...trace, showlegend, xaxis: `x${cell.axisSuffix}`, yaxis: `y${ySuffix}` });
    }
  }
  layout.annotations = headings;

  const isLegendLong = traceNames.size > LONGEST_LEGEND;
  layout.showlegend = !(isLegendLong && canvas.isNarrow);
  if (isLegendLong) layout.legend = { orientation: "v", x: 1.01, y: 1, yanchor: "top" };
  // Plotly keeps the user's zoom while this stays the same: through new results, but not new axes.
  layout.uirevision = JSON.stringify([layOutX(0).title, yAxis.title, yAxis.type, panels.length]);
  return { data, layout };
}

/**
 * Divides a chart into rows and columns. The height is in pixels, and the other lengths are shares
 * of the whole chart.
 * @param {Canvas} canvas
 * @param {number} panelCount
 */
function panelGrid(canvas, panelCount) {
  const mostColumns = Math.max(1, Math.floor(canvas.width / NARROWEST_PANEL));
  const rows = Math.ceil(panelCount / mostColumns);
  const columns = Math.ceil(panelCount / rows);
  const height = rows > 1 ? rows * ROW_HEIGHT : SINGLE_ROW_HEIGHT;
  const columnGap = COLUMN_GAP / canvas.width;
  const rowGap = ROW_GAP / height;
  return {
    panelCount,
    columns,
    height,
    columnGap,
    rowGap,
    columnPitch: (1 + columnGap) / columns,
    rowPitch: (1 + rowGap) / rows,
    headroom: panelCount > 1 ? HEADING_HEIGHT / height : 0,
  };
}

/**
 * Places one panel in the grid. Its edges are shares of the chart, from the bottom left corner.
 * @param {ReturnType<typeof panelGrid>} grid
 * @param {number} index
 */
function gridCell(grid, index) {
  const column = index % grid.columns;
  const row = Math.floor(index / grid.columns);
  const left = column * grid.columnPitch;
  const top = 1 - row * grid.rowPitch - grid.headroom;
  return {
    isFirst: index === 0,
    isLeftmost: column === 0,
    // Plotly names its axes x, x2, x3 and so on. The rails are numbered after the last panel.
    axisSuffix: index === 0 ? "" : index + 1,
    railSuffix: grid.panelCount + index + 1,
    left,
    right: Math.min(1, left + grid.columnPitch - grid.columnGap),
    top,
    bottom: Math.max(0, top + grid.headroom - grid.rowPitch + grid.rowGap),
  };
}

/** @typedef {ReturnType<typeof gridCell>} Cell */

/**
 * Lays out a panel's two axes and its rail. Only the leftmost panels label their y axis.
 * @param {Cell} cell
 * @param {LayoutAxis} xAxis
 * @param {LayoutAxis} yAxis
 */
function cellAxes(cell, xAxis, yAxis) {
  const suffix = cell.axisSuffix;
  const hiddenLabels = { title: { text: "" }, showticklabels: false };
  return {
    [`xaxis${suffix}`]: { ...xAxis, domain: [cell.left, cell.right], anchor: `y${suffix}` },
    [`yaxis${suffix}`]: {
      ...yAxis,
      ...(!cell.isLeftmost && hiddenLabels),
      domain: [cell.bottom, cell.top],
      anchor: `x${suffix}`,
      matches: cell.isFirst ? undefined : "y",
    },
    [`yaxis${cell.railSuffix}`]: { ...railAxis(`y${suffix}`), anchor: `x${suffix}` },
  };
}

/**
 * @param {Canvas} canvas
 * @param {string} name
 * @param {Cell} cell
 * @returns {Annotation}
 */
function heading(canvas, name, cell) {
  return {
    text: `<b>${escapeMarkup(name)}</b>`,
    x: (cell.left + cell.right) / 2,
    y: cell.top,
    xref: "paper",
    yref: "paper",
    xanchor: "center",
    yanchor: "bottom",
    showarrow: false,
    font: { color: canvas.text },
  };
}
