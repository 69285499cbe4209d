// Speed-up and efficiency, against what perfect scaling would give.

import { links } from "../core/router.js";
import { cautions } from "../model/axes.js";
import { percent, threeFigures, times } from "../model/format.js";
import { dotsStyle, failureMarks } from "./marks.js";
import { facetedFigure } from "./panels.js";
import { scaleOf } from "./scales.js";
import { escapeMarkup, hoverText, intervalLine } from "./text.js";
import { colourOf } from "./theme.js";

/** @typedef {Api["PointReport"]} Point */
/** @typedef {"speedup" | "efficiency"} Measure */

/**
 * Points that differ only in their cores. The one with the fewest comes first. Their speed-ups are
 * relative to a point with `baseCores`, which may lie on another curve.
 * @typedef {{name: string, points: Point[], baseCores: number}} Curve
 */

/** @typedef {{experimentId: number, cores: Axis, curves: Curve[]}} Study */
/** @typedef {import("../model/axes.js").Axis} Axis */
/** @typedef {import("./scales.js").Scale} Scale */

/** @type {LayoutAxis} */
const EFFICIENCY_AXIS = { title: { text: "efficiency" }, tickformat: ".0%", rangemode: "tozero" };

/**
 * Draws the speed-up or the efficiency of each curve over its cores.
 * @param {Canvas} canvas
 * @param {Study} study
 * @param {Measure} measure
 * @returns {Figure}
 */
export function scalingFigure(canvas, study, measure) {
  const scale = scaleOf(study.cores, false);
  const ideals = idealCurves(study, measure);
  const traces = [
    ...ideals.map((ideal) => idealLine(canvas, ideal)),
    ...measuredLines(canvas, study, measure, scale),
    failureMarks(canvas, failuresOf(study, scale)),
  ];
  const idealValues = ideals.flatMap(({ y }) => y);
  const yAxis = measure === "speedup" ? speedupAxis(idealValues, scale.isLog) : EFFICIENCY_AXIS;
  return facetedFigure(canvas, [{ name: "", traces }], scale.layOut, yAxis);
}

/**
 * Works out perfect scaling, once for each number of cores that a curve starts from.
 * @param {Study} study
 * @param {Measure} measure
 */
function idealCurves({ cores, curves }, measure) {
  const baseCoreCounts = new Set(curves.map(({ baseCores }) => baseCores));
  return [...baseCoreCounts].map((baseCores) => {
    const x = cores.values.map(Number).filter((coreCount) => coreCount >= baseCores);
    const y = x.map((coreCount) => (measure === "speedup" ? coreCount / baseCores : 1));
    return { x, y };
  });
}

/**
 * @param {Canvas} canvas
 * @param {{x: number[], y: number[]}} ideal
 * @returns {Trace}
 */
function idealLine(canvas, { x, y }) {
  return {
    name: "ideal",
    mode: "lines",
    x,
    y,
    line: { color: canvas.muted, width: 1.5, dash: "dash" },
    hoverinfo: "skip",
  };
}

/**
 * @param {Canvas} canvas
 * @param {Study} study
 * @param {Measure} measure
 * @param {Scale} scale
 * @returns {Trace[]}
 */
function measuredLines(canvas, { experimentId, curves }, measure, scale) {
  return curves.map(({ name, points }, index) => {
    const estimates = points.map((point) => point.scaling?.[measure] ?? { value: null });
    const color = colourOf(canvas, index, curves.length);
    return {
      ...dotsStyle({ color, index, points, estimates }, { isJoined: true }),
      name: escapeMarkup(name),
      x: points.map(scale.positionOf),
      y: estimates.map(({ value }) => value),
      customdata: points.map((point) => links.point(experimentId, point.key)),
      hovertext: points.map((point) => scalingHoverText(point, measure)),
    };
  });
}

/**
 * @param {Point} point
 * @param {Measure} measure
 */
function scalingHoverText(point, measure) {
  const show = measure === "speedup" ? times : percent;
  const estimate = point.scaling?.[measure];
  const estimateLines = estimate ? [show(estimate.value), intervalLine(estimate, show)] : [];
  return hoverText(point.label, ...estimateLines, ...cautions(point));
}

/**
 * @param {Study} study
 * @param {Scale} scale
 */
function failuresOf({ experimentId, curves }, scale) {
  return curves
    .flatMap(({ points }) => points)
    .filter((point) => point.state === "failed")
    .map((point) => ({
      x: scale.positionOf(point),
      hover: hoverText(point.label, point.error),
      href: links.point(experimentId, point.key),
    }));
}

/**
 * Lays out the speed-up axis. It is logarithmic when the cores' axis is, so that the ideal stays a
 * straight line, and its ticks are then at the ideal speed-ups.
 * @param {number[]} idealSpeedups
 * @param {boolean} isLog
 * @returns {LayoutAxis}
 */
function speedupAxis(idealSpeedups, isLog) {
  const axis = { title: { text: "speed-up" }, ticksuffix: "×", tickformat: ".3~g" };
  if (!isLog) return { ...axis, type: "linear" };
  const tickvals = [...new Set(idealSpeedups)];
  const ticktext = tickvals.map((tick) => `${Number(threeFigures(tick))}×`);
  return { ...axis, type: "log", tickvals, ticktext };
}
