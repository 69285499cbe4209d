// Required limits on a heat map, where no line can stand for them: each cell shows its verdict.

import { limitsText } from "../model/requirements.js";
import { escapeMarkup } from "./text.js";

/** With more different limits, the legend does not give their figures. */
const MOST_NAMED_LIMITS = 3;

/** From a cell's centre to its frame, as a share of the cell. */
const FRAME_REACH = 0.46;

/** @typedef {Api["PointReport"]} Point */

/**
 * Frames the cells that a requirement covers, in a style for each verdict.
 * @param {Canvas} canvas
 * @param {{columnOf: (point: Point) => number, rowOf: (point: Point) => number}} grid
 * @param {Point[]} points
 * @param {import("./results.js").ChartOptions} options
 * @returns {Trace[]}
 */
export function verdictFrames(canvas, { columnOf, rowOf }, points, { metric, requirements }) {
  /** @type {Record<Api["RequirementVerdict"], Trace["line"]>} */
  const lines = {
    missed: { color: canvas.bad, width: 4 },
    undecided: { color: canvas.warn, width: 2, dash: "dash" },
    met: { color: canvas.text, width: 1, dash: "dot" },
  };
  const cells = points.flatMap((point) => {
    // The report lists the worst verdict first.
    const worst = requirements?.get(point.key)?.[0];
    return worst ? [{ point, verdict: worst.verdict, limit: limitsText(worst, metric.unit) }] : [];
  });
  const namesLimits = new Set(cells.map(({ limit }) => limit)).size <= MOST_NAMED_LIMITS;
  const cellsByName = Map.groupBy(cells, ({ verdict, limit }) =>
    namesLimits ? `${verdict}: ${limit}` : `requirement ${verdict}`,
  );
  return [...cellsByName].map(([name, named]) => ({
    name: escapeMarkup(name),
    legendgroup: name,
    mode: "lines",
    x: named.flatMap(({ point }) => corners(columnOf(point), [-1, 1, 1, -1, -1])),
    y: named.flatMap(({ point }) => corners(rowOf(point), [-1, -1, 1, 1, -1])),
    line: lines[named[0].verdict],
    hoverinfo: "skip",
  }));
}

/**
 * Gives one coordinate of a frame's corners, and a null that parts it from the next frame.
 * @param {number} centre
 * @param {number[]} sides
 */
function corners(centre, sides) {
  return [...sides.map((side) => centre + side * FRAME_REACH), null];
}
