// A sweep's points as coordinates, and the choice of what to show along each direction of a chart.

import { clip, quantity, size } from "./format.js";

/** @typedef {Api["PointReport"]} Point */
/** @typedef {string | number | boolean | null | undefined} Value */

/**
 * @typedef {object} Axis
 * @property {string} name
 * @property {Value[]} values Numbers in rising order, and others as written.
 * @property {boolean} isNumeric
 * @property {(point: Point) => Value} of
 * @property {(value: Value) => string} show
 */

/**
 * @typedef {object} Encoding
 * @property {Axis} x
 * @property {Axis | undefined} colour
 * @property {Axis | undefined} facet
 * @property {{axis: Axis, value: Value}[]} fixed The other axes, each held at one value.
 * @property {Point[]} points Those that are left.
 */

/** Chooses no axis, where leaving the choice out would give the default one. */
export const NONE = "-";
export const MOST_FACETS = 24;
const LABEL_CHARACTERS = 32;

/** @param {Point} point @param {string} name @returns {Value} */
function coordinate(point, name) {
  if (Object.hasOwn(point.params, name)) return /** @type {Value} */ (point.params[name]);
  return name === "hosts" ? point.pinned.join("+") : Reflect.get(point, name);
}

/** @param {Api["ParamKind"] | undefined} kind @param {unknown} value */
export function showValue(kind, value) {
  if (typeof value === "number" && kind?.type === "size") return size(value);
  if (typeof value === "number" && kind?.type === "duration") return quantity(value, "s");
  return clip(String(value ?? "default"), LABEL_CHARACTERS);
}

/** @param {string} name @param {(point: Point) => Value} of @param {Point[]} points @param {Api["ParamKind"]} [kind] @returns {Axis} */
export function makeAxis(name, of, points, kind) {
  const values = [...new Set(points.map(of))];
  const isNumeric = values.every((value) => typeof value === "number");
  if (isNumeric) values.sort((a, b) => Number(a) - Number(b));
  return { name, values, isNumeric, of, show: (value) => showValue(kind, value) };
}

/** One sweep of a report, with the axes that vary in it. @param {Api["Report"]} report @param {number} index */
export function sweepOf(report, index) {
  const outline = report.sweeps[index];
  const kernel = kernelOf(report, outline.kernel);
  const points = report.points.filter((point) => point.sweep === index);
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

/** @param {Api["Report"]} report @param {string} name */
export function kernelOf(report, name) {
  return report.kernels.find((kernel) => kernel.name === name);
}

/** Whether it is drawn as a line, rather than as separate values. @param {Axis} axis */
export function isContinuous(axis) {
  return axis.isNumeric && axis.values.length > 2;
}

/**
 * What the address asks for. By default the longest numeric axis runs along x, variants differ
 * in colour, and the shortest of the others makes the facets.
 * @param {Sweep} sweep
 * @param {Record<string, string | undefined>} query
 * @returns {Encoding}
 */
export function encode(sweep, query) {
  const free = new Set(sweep.axes);
  /** @param {string | undefined} name @param {(axis: Axis) => number} merit Zero rules it out. */
  const take = (name, merit) => {
    const able = [...free].filter((axis) => merit(axis) > 0);
    const unclaimed = able.filter((axis) => ![query.colour, query.facet].includes(axis.name));
    const found =
      able.find((axis) => axis.name === name) ?? unclaimed.sort((a, b) => merit(b) - merit(a))[0];
    if (name === NONE || !found) return undefined;
    free.delete(found);
    return found;
  };
  const length = (/** @type {Axis} */ axis) => axis.values.length;
  const x =
    take(query.x, (axis) => (isContinuous(axis) ? length(axis) : 1 - 1 / length(axis))) ??
    makeAxis("kernel", (point) => point.kernel, sweep.points);
  const colour = take(query.colour, (axis) => (axis.name === "variant" ? Infinity : length(axis)));
  const facet = take(query.facet, (axis) => MOST_FACETS + 1 - length(axis));
  const fixed = [...free].map((axis) => {
    const wanted = axis.values.findIndex((value) => String(value) === query[`at.${axis.name}`]);
    return { axis, value: axis.values[Math.max(0, wanted)] };
  });
  const points = sweep.points.filter((point) =>
    fixed.every(({ axis, value }) => axis.of(point) === value),
  );
  return { x, colour, facet, fixed, points };
}

/**
 * Points by their value on an axis, in its order. With no axis they make one group.
 * @param {Point[]} points
 * @param {Axis | undefined} axis
 */
export function groups(points, axis) {
  if (!axis) return [{ name: "", index: 0, points }];
  const found = Map.groupBy(points, axis.of);
  const all = axis.values.map((value, index) => ({
    name: `${axis.name}=${axis.show(value)}`,
    index,
    points: found.get(value) ?? [],
  }));
  return all.filter((group) => group.points.length > 0);
}

/** Why a point's figures should be read with care. @param {Point} point */
export function cautions(point) {
  const all = [point.oversubscribed && "oversubscribed", point.noisy && "noisy"];
  return all.filter((word) => typeof word === "string");
}
