// Facets: a panel for each value of an axis, side by side and on shared scales.

import { isContinuous } from "../model/axes.js";
import { labelledAxis, plain, railAxis } from "./style.js";

/** In pixels. */
const NARROWEST_PANEL = 300;
const LONE_HEIGHT = 400;
const ROW_HEIGHT = 330;
const GAP = { across: 24, down: 84, title: 26 };
const TICK_WIDTH = 56;

/** More entries than this stand beside the chart, where they can scroll. */
const LONGEST_LEGEND = 12;

/** @typedef {import("../model/axes.js").Axis} Axis */

/**
 * Where an axis's values lie. Numbers that grow by factors lie evenly.
 * @param {Axis} axis
 * @param {boolean} [isDiscrete] Evenly, whatever they are.
 */
export function scaleOf(axis, isDiscrete = !isContinuous(axis)) {
  const places = axis.values.map((value, index) => (isDiscrete ? index : Number(value)));
  const middle = places[Math.floor((places.length - 1) / 2)];
  const [first, last] = [places[0], places[places.length - 1]];
  const isLog =
    !isDiscrete && places.length > 2 && first > 0 && middle - first < 0.4 * (last - first);
  const byValue = new Map(axis.values.map((value, index) => [value, places[index]]));
  return {
    isDiscrete,
    /** @param {Api["PointReport"]} point */
    place: (point) => byValue.get(axis.of(point)) ?? 0,
    /** @param {number} width @returns {LayoutAxis} */
    axis(width) {
      const labels = axis.values.map(axis.show);
      const most = axis.isNumeric ? width / TICK_WIDTH : Infinity;
      const [from, to] = [first, last].map((end) => (isLog ? Math.log10(end) : end));
      const room = isDiscrete ? 0.5 : (to - from) / 25;
      return {
        ...labelledAxis(axis.name, places, labels, most),
        type: isLog ? "log" : "linear",
        range: [from - room, to + room],
      };
    },
  };
}

/**
 * @param {Canvas} canvas
 * @param {{name: string, traces: Trace[]}[]} panels A trace on `y2` goes on its panel's rail.
 * @param {(width: number) => LayoutAxis} xaxis
 * @param {LayoutAxis} yaxis
 * @returns {Figure}
 */
export function facets(canvas, panels, xaxis, yaxis) {
  const fitting = Math.max(1, Math.floor(canvas.width / NARROWEST_PANEL));
  const rows = Math.ceil(panels.length / fitting);
  const columns = Math.ceil(panels.length / rows);
  const height = rows > 1 ? rows * ROW_HEIGHT : LONE_HEIGHT;
  const [across, down] = [GAP.across / canvas.width, GAP.down / height];
  const headroom = panels.length > 1 ? GAP.title / height : 0;
  const [wide, tall] = [(1 + across) / columns, (1 + down) / rows];

  const named = new Set();
  /** @type {Figure & {layout: {annotations: Annotation[]}}} */
  const { data, layout } = { data: [], layout: { height, annotations: [] } };
  for (const [index, { name, traces }] of panels.entries()) {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    const [own, rail] = [index === 0 ? "" : index + 1, panels.length + index + 1];
    const [left, top] = [column * wide, 1 - row * tall - headroom];
    const side = column === 0 ? {} : { title: { text: "" }, showticklabels: false };
    Object.assign(layout, {
      [`xaxis${own}`]: {
        ...xaxis(canvas.width / columns),
        domain: [left, Math.min(1, left + wide - across)],
        anchor: `y${own}`,
      },
      [`yaxis${own}`]: {
        ...yaxis,
        ...side,
        domain: [Math.max(0, top + headroom - tall + down), top],
        anchor: `x${own}`,
        matches: index > 0 ? "y" : undefined,
      },
      [`yaxis${rail}`]: { ...railAxis(`y${own}`), anchor: `x${own}` },
    });
    for (const trace of traces.filter(({ x }) => x?.length)) {
      const showlegend = Boolean(trace.name) && !named.has(trace.name);
      named.add(trace.name);
      data.push({ ...trace, showlegend, xaxis: `x${own}`, yaxis: `y${trace.yaxis ? rail : own}` });
    }
    if (name) layout.annotations.push(heading(canvas, name, left + (wide - across) / 2, top));
  }
  const isLong = named.size > LONGEST_LEGEND;
  layout.showlegend = !(isLong && canvas.isNarrow);
  if (isLong) layout.legend = { orientation: "v", x: 1.01, y: 1, yanchor: "top" };
  // Zooming survives new results, and ends with another choice of axes.
  layout.uirevision = JSON.stringify([xaxis(0).title, yaxis.title, yaxis.type, panels.length]);
  return { data, layout };
}

/** @param {Canvas} canvas @param {string} name @param {number} x @param {number} y @returns {Annotation} */
function heading(canvas, name, x, y) {
  return {
    text: `<b>${plain(name)}</b>`,
    x,
    y,
    xref: "paper",
    yref: "paper",
    xanchor: "center",
    yanchor: "bottom",
    showarrow: false,
    font: { color: canvas.text },
  };
}
