// The scaling tab: speed-up and efficiency as the cores grow.

import { chart } from "../../charts/chart.js";
import { scalingFigure } from "../../charts/scaling.js";
import { h } from "../../core/dom.js";
import { coordinatesText, groupByAxis, makeAxis } from "../../model/axes.js";
import { fixedText } from "../../model/fixed.js";
import { interval, MISSING, percent, times } from "../../model/format.js";
import { card, emptyState } from "../../ui/layout.js";
import { longTable } from "../../ui/table.js";
import { scalingProfileCard } from "../profile/scaling.js";
import { chosenSweep } from "./choices.js";
import { pointLink, pointState } from "./points.js";

/** @typedef {Api["PointReport"]} Point */
/** @typedef {import("../../charts/scaling.js").Measure} Measure */

/** These get a curve for each of their values, if something else still grows along it. */
const CURVE_PLACEMENTS = ["threads", "ranks_per_node", "nodes"];

/** @param {Point} point */
function coresOf(point) {
  return point.ranks * (point.threads ?? 1);
}

/** @param {Api["Report"]} report */
export function scalingTab(report) {
  const { sweep, sweepPicker } = chosenSweep(report, ({ scaling }) => scaling);
  const controls = sweepPicker && h("div.controls", sweepPicker);
  if (!sweep.points.some(({ scaling }) => scaling)) {
    const advice =
      "A curve starts from its point with the fewest cores, so that one needs a result.";
    return [controls, h("div.card", emptyState("No speed-up is known.", advice))];
  }

  const curves = curvesOf(sweep);
  const cores = makeAxis("cores", coresOf, sweep.points);
  const study = { experimentId: report.id, curves, cores };
  const workload =
    sweep.outline.scaling === "weak"
      ? "The work grows with the cores."
      : "The work stays the same.";
  const speedupChart = chart(
    `${report.name}: speed-up`,
    (canvas) => scalingFigure(canvas, study, "speedup"),
    `Relative to the point with the fewest cores. ${workload} Whiskers are 95% intervals.`,
    fixedText(report, sweep.points),
  );
  const efficiencyChart = chart(
    `${report.name}: efficiency`,
    (canvas) => scalingFigure(canvas, study, "efficiency"),
    "The speed-up as a share of the ideal.",
    fixedText(report, sweep.points),
  );
  const pointsAlongCurves = curves.flatMap(({ points }) => points);
  return [
    controls,
    h("div.columns", card("Speed-up", speedupChart), card("Efficiency", efficiencyChart)),
    scalingProfileCard(pointsAlongCurves),
    card("Points", scalingTable(report, pointsAlongCurves)),
  ];
}

/**
 * Groups a sweep's points into curves, each named by the axes that stay the same along it.
 * @param {import("../../model/axes.js").Sweep} sweep
 */
function curvesOf(sweep) {
  const fewestCoresFirst = sweep.points.toSorted((a, b) => coresOf(a) - coresOf(b));
  const pointsByBase = Map.groupBy(fewestCoresFirst, (point) => point.scaling_base);
  let curves = [...pointsByBase.values()].map((points) => ({
    points,
    baseCores: coresOf(points[0]),
  }));
  // Where the cores grow in two ways, one line would zigzag through both.
  for (const name of CURVE_PLACEMENTS) {
    const axis = sweep.axes.find((candidate) => candidate.name === name);
    const splitCurves = curves.flatMap((curve) =>
      groupByAxis(curve.points, axis).map(({ points }) => ({ ...curve, points })),
    );
    if (splitCurves.some(({ points }) => points.length > 1)) curves = splitCurves;
  }
  const namingAxes = sweep.axes.filter((axis) =>
    curves.every(({ points }) => isConstant(axis, points)),
  );
  return curves.map((curve) => ({
    ...curve,
    name: coordinatesText(curve.points[0], namingAxes) || "measured",
  }));
}

/**
 * Says whether some points all have the same value on an axis.
 * @param {import("../../model/axes.js").Axis} axis
 * @param {Point[]} points
 */
function isConstant(axis, points) {
  return points.every((point) => axis.valueFor(point) === axis.valueFor(points[0]));
}

/**
 * @param {Api["Report"]} report
 * @param {Point[]} points
 */
function scalingTable(report, points) {
  return longTable(
    "Scaling",
    [
      { title: "Point", look: "wide", cell: (point) => pointLink(report, point) },
      { title: "Cores", look: "number", cell: coresOf, sort: coresOf },
      measureColumn("Speed-up", "speedup", times),
      measureColumn("Efficiency", "efficiency", percent),
      { title: "State", cell: pointState },
    ],
    points,
  );
}

/**
 * @param {string} title
 * @param {Measure} measure
 * @param {(value: number) => string} show
 * @returns {import("../../ui/table.js").Column<Point>}
 */
function measureColumn(title, measure, show) {
  return {
    title,
    sort: ({ scaling }) => scaling?.[measure].value,
    cell({ scaling }) {
      if (!scaling) return MISSING;
      const estimate = scaling[measure];
      const isAboveBase = scaling.ideal > 1;
      return h(
        "div.row.tight",
        h("strong", show(estimate.value)),
        isAboveBase && h("span.muted", interval(estimate, show)),
      );
    },
  };
}
