// A sweep's points as coordinates, and the choice of what to show along each direction of a chart.

import { byteSize, quantity } from "./format.js";
import { clipApart } from "./shortening.js";

/** @typedef {Api["PointReport"]} Point */
/** @typedef {string | number | boolean | null | undefined} Value */

/**
 * @typedef {object} Axis
 * @property {string} name
 * @property {Value[]} values Numbers are in rising order, and other values in the order written.
 *   A row that lacks a key has `undefined` for it, which comes before all numbers.
 * @property {boolean} isNumeric
 * @property {(point: Point) => Value} valueFor
 * @property {(value: Value) => string} show
 */

/**
 * Which axis of a sweep each direction of a chart shows.
 * @typedef {object} Encoding
 * @property {Axis} x
 * @property {Axis | undefined} colour
 * @property {Axis | undefined} facet
 * @property {{axis: Axis, value: Value}[]} fixed The other axes, each held at one value.
 * @property {Point[]} points The points that have all of the fixed values.
 */

/** In the address, this asks for no axis at all. Leaving the choice out gives the default axis. */
export const NO_AXIS = "-";
export const MOST_FACETS = 24;
const LABEL_CHARACTERS = 32;

/**
 * Returns a point's value on an axis, which is a parameter, a swept setting, the hosts or a part of its placement.
 * @param {Point} point
 * @param {string} axisName
 * @returns {Value}
 */
export function coordinate(point, axisName) {
  if (Object.hasOwn(point.params, axisName)) return /** @type {Value} */ (point.params[axisName]);
  if (Object.hasOwn(point.swept ?? {}, axisName)) {
    return /** @type {Value} */ (point.swept?.[axisName]);
  }
  if (axisName === "hosts") return point.pinned.join("+");
  const value = Reflect.get(point, axisName);
  // The defaults that a search adds have no value for a setting.
  return value === undefined && point.is_added_for_defaults ? null : value;
}

/**
 * Writes a parameter's value in full. Sizes and durations get their units.
 * @param {Api["ParamKind"] | undefined} kind
 * @param {unknown} value
 */
export function showValue(kind, value) {
  if (typeof value === "number" && kind?.type === "size") return byteSize(value);
  if (typeof value === "number" && kind?.type === "duration") return quantity(value, "s");
  if (value === undefined) return "none";
  return String(value ?? "default");
}

/**
 * Makes an axis of the distinct values that some points have.
 * @param {string} name
 * @param {(point: Point) => Value} valueFor
 * @param {Point[]} points
 * @param {Api["ParamKind"]} [kind]
 * @returns {Axis}
 */
export function makeAxis(name, valueFor, points, kind) {
  const values = [...new Set(points.map(valueFor))];
  const isNumeric = values.every((value) => typeof value === "number" || value === undefined);
  if (isNumeric) {
    values.sort((a, b) => Number(a) - Number(b));
    // Sorting always puts `undefined` last.
    if (values.includes(undefined)) values.unshift(values.pop());
  }
  const fullTexts = values.map((value) => showValue(kind, value));
  const shortTexts = clipApart(fullTexts, LABEL_CHARACTERS);
  const textsByValue = new Map(values.map((value, index) => [value, shortTexts[index]]));
  const show = (/** @type {Value} */ value) => textsByValue.get(value) ?? showValue(kind, value);
  return { name, values, isNumeric, valueFor, show };
}

/**
 * Returns a report's points in the order written, and a shared one once for each of its sweeps.
 * Each has the `sweep`, label, baseline and scaling that are its own in that sweep.
 * @param {Api["Report"]} report
 * @returns {Point[]}
 */
export function membersOf(report) {
  const members = report.points.flatMap((point) =>
    point.memberships.map((membership, index) => ({
      ...point,
      ...membership,
      ...point.by_sweep[index],
    })),
  );
  return members.sort((a, b) => a.order - b.order);
}

/**
 * Returns one sweep of a report, with its points, the axes that vary and the metrics that were
 * measured. Once some of its tables are known, a point that has printed none has no place on the
 * axes, and is left out.
 * @param {Api["Report"]} report
 * @param {number} sweepIndex
 */
export function sweepOf(report, sweepIndex) {
  const outline = report.sweeps[sweepIndex];
  const kernel = kernelOf(report, outline.kernel);
  const members = membersOf(report).filter((point) => point.sweep === sweepIndex);
  const rows = members.filter((point) => point.row_of);
  const points = rows.length > 0 ? rows : members;
  const axes = outline.axes.map((name) => {
    const kind = kernel?.params.find((param) => param.name === name)?.kind;
    return makeAxis(name, (point) => coordinate(point, name), points, kind);
  });
  const isMeasured = (/** @type {Api["MetricInfo"]} */ { name }) =>
    points.some((point) => name in point.metrics);
  return {
    outline,
    points,
    axes: axes.filter((axis) => axis.values.length > 1),
    metrics: kernel?.metrics.filter(isMeasured) ?? [],
  };
}

/** @typedef {ReturnType<typeof sweepOf>} Sweep */

/**
 * @param {Api["Report"]} report
 * @param {string} name
 */
export function kernelOf(report, name) {
  return report.kernels.find((kernel) => kernel.name === name);
}

/**
 * Says whether an axis is drawn as a line, rather than as separate values.
 * @param {Axis} axis
 */
export function isContinuous(axis) {
  return axis.isNumeric && axis.values.length > 2;
}

/**
 * Chooses the axes of a chart, as the query asks. By default the longest numeric axis runs along x,
 * variants differ in colour, and the shortest of the other axes makes the facets.
 * @param {Sweep} sweep
 * @param {Record<string, string | undefined>} query
 * @returns {Encoding}
 */
export function chooseEncoding(sweep, query) {
  const unusedAxes = new Set(sweep.axes);
  const reservedNames = [query.colour, query.facet];

  /**
   * Takes the requested axis out of the unused ones. Failing that, it takes the most suitable axis
   * that the query does not reserve for the colour or the facets.
   * @param {string | undefined} requestedName
   * @param {(axis: Axis) => number} suitability Zero or less rules an axis out.
   */
  const takeAxis = (requestedName, suitability) => {
    if (requestedName === NO_AXIS) return undefined;
    const suitableAxes = [...unusedAxes].filter((axis) => suitability(axis) > 0);
    const requestedAxis = suitableAxes.find((axis) => axis.name === requestedName);
    const unreservedAxes = suitableAxes.filter((axis) => !reservedNames.includes(axis.name));
    const bestFirst = unreservedAxes.toSorted((a, b) => suitability(b) - suitability(a));
    const chosenAxis = requestedAxis ?? bestFirst.at(0);
    if (chosenAxis) unusedAxes.delete(chosenAxis);
    return chosenAxis;
  };

  const x =
    takeAxis(query.x, suitabilityForX) ?? makeAxis("kernel", (point) => point.kernel, sweep.points);
  const colour = takeAxis(query.colour, suitabilityForColour);
  const facet = takeAxis(query.facet, suitabilityForFacets);
  const fixed = [...unusedAxes].map((axis) => ({ axis, value: fixedValue(axis, query) }));
  const points = sweep.points.filter((point) =>
    fixed.every(({ axis, value }) => axis.valueFor(point) === value),
  );
  return { x, colour, facet, fixed, points };
}

/**
 * Longer axes suit x better. One that is not continuous scores below 1, so it loses to any that is.
 * @param {Axis} axis
 */
function suitabilityForX(axis) {
  return isContinuous(axis) ? axis.values.length : 1 - 1 / axis.values.length;
}

/** @param {Axis} axis */
function suitabilityForColour(axis) {
  return axis.name === "variant" ? Infinity : axis.values.length;
}

/**
 * Shorter axes suit facets better, and one with too many values is ruled out.
 * @param {Axis} axis
 */
function suitabilityForFacets(axis) {
  return MOST_FACETS + 1 - axis.values.length;
}

/**
 * Returns the value at which the query holds an axis, or else the axis's first value.
 * @param {Axis} axis
 * @param {Record<string, string | undefined>} query
 */
function fixedValue(axis, query) {
  const requestedIndex = axis.values.findIndex(
    (value) => String(value) === query[`at.${axis.name}`],
  );
  return axis.values[Math.max(0, requestedIndex)];
}

/**
 * Returns the query that gives an axis a role in the chart. If the axis had another role, the two
 * roles trade their axes. The third role keeps its own.
 * @param {Encoding} encoding
 * @param {"x" | "colour" | "facet"} role
 * @param {string} axisName
 */
export function queryWithRole({ x, colour, facet }, role, axisName) {
  const names = { x: x.name, colour: colour?.name ?? NO_AXIS, facet: facet?.name ?? NO_AXIS };
  const afterTrade = Object.entries(names).map(([otherRole, name]) => {
    const losesItsAxis = name === axisName && name !== NO_AXIS;
    return [otherRole, losesItsAxis ? names[role] : name];
  });
  return { ...Object.fromEntries(afterTrade), [role]: axisName };
}

/**
 * Groups points by their value on an axis, in the axis's order. A group's `index` is the place of
 * its value on the axis. Without an axis, all points make one nameless group.
 * @param {Point[]} points
 * @param {Axis | undefined} axis
 */
export function groupByAxis(points, axis) {
  if (!axis) return [{ name: "", index: 0, points }];
  const pointsByValue = Map.groupBy(points, axis.valueFor);
  const groups = axis.values.map((value, index) => ({
    name: `${axis.name}=${axis.show(value)}`,
    index,
    points: pointsByValue.get(value) ?? [],
  }));
  return groups.filter((group) => group.points.length > 0);
}

/**
 * Writes a point's values on some axes, such as `ranks=2 nx=64`.
 * @param {Point} point
 * @param {Axis[]} axes
 */
export function coordinatesText(point, axes) {
  return axes.map((axis) => `${axis.name}=${axis.show(axis.valueFor(point))}`).join(" ");
}

/**
 * Names the launches that print a table, by what the labels of its rows have in common.
 * @param {Point[]} rows At least one.
 */
export function tableLabel(rows) {
  const wordLists = rows.map(({ label }) => label.split(" "));
  const sharedWords = wordLists[0].filter((word) =>
    wordLists.every((words) => words.includes(word)),
  );
  return sharedWords.join(" ") || rows[0].kernel;
}

/**
 * Lists the reasons to read a point's results with care.
 * @param {Point} point
 */
export function cautions(point) {
  const reasons = [];
  if (point.oversubscribed) reasons.push("oversubscribed");
  if (point.noisy) reasons.push("noisy");
  if (point.state === "dropped") reasons.push("dropped");
  return reasons;
}

/**
 * Says whether a point's results should be read with care.
 * @param {Point} point
 */
export function needsCaution(point) {
  return cautions(point).length > 0;
}
