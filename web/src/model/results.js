// Small calculations on what the service reports.

import { changeInWords } from "./format.js";

/**
 * Says whether an experiment, a point or a launch has reached its final state.
 * @param {{state: Api["State"]}} subject
 */
export function hasEnded({ state }) {
  return ["passed", "failed", "cancelled", "dropped"].includes(state);
}

/**
 * Returns how many times worse a point is than its baseline.
 * Without a ratio that is 0, or infinite if it is slower all the same, as when a rate fell to zero.
 * @param {Api["Comparison"]} comparison
 */
export function badness({ ratio, better, verdict }) {
  if (!ratio) return verdict === "slower" ? Number.POSITIVE_INFINITY : 0;
  return better === "lower" ? ratio : 1 / ratio;
}

/**
 * Returns how many times worse a series became at a change. It is undefined unless both levels are
 * above zero, because only those have a ratio.
 * @param {Pick<Api["Change"], "ratio" | "direction">} change
 */
function changeBadness({ ratio, direction }) {
  if (!ratio) return undefined;
  const hasRisen = ratio > 1;
  const isHigherWorse = hasRisen === (direction === "slower");
  return isHigherWorse ? ratio : 1 / ratio;
}

/**
 * Returns a quantile, interpolating between the two nearest values.
 * @param {number[]} values At least one.
 * @param {number} share From 0 to 1. The median is at 0.5.
 */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const below = sorted[Math.floor(position)];
  const above = sorted[Math.ceil(position)];
  return below + (above - below) * (position % 1);
}

/**
 * @template T
 * @param {(T | null | undefined)[]} values
 * @returns {T[]}
 */
export function withoutMissing(values) {
  return values.filter((value) => value != null);
}

/**
 * Returns the least and the greatest value. Without values, they are Infinity and -Infinity.
 * @param {number[]} values
 */
export function extent(values) {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const most = values.reduce((a, b) => Math.max(a, b), -Infinity);
  return { least, most };
}

/**
 * Lists the medians of a metric, leaving out the points that have none.
 * @param {Api["PointReport"][]} points
 * @param {string} metricName
 */
export function medians(points, metricName) {
  return withoutMissing(points.map((point) => point.metrics[metricName]?.median));
}

/**
 * Returns the value that an observation adds to its history. A failed or excluded one adds none.
 * @param {Api["Observation"]} observation
 */
export function countedValue(observation) {
  return observation.excluded == null ? observation.value : null;
}

/**
 * Returns the last observation that counts before a change, and the first one after the change. If
 * none before it counts, both are the one after.
 * @param {Api["History"]} history
 * @param {Api["Change"]} change
 */
export function observationsAround({ observations }, change) {
  const after = observations[change.index];
  const earlier = observations.slice(0, change.index);
  const before = earlier.findLast((observation) => countedValue(observation) != null) ?? after;
  return { before, after };
}

/**
 * Writes a change in a history, such as `31% slower`. Without a ratio, it gives only the direction.
 * @param {Pick<Api["Change"], "ratio" | "direction">} change
 */
export function changeText(change) {
  const timesWorse = changeBadness(change);
  return timesWorse ? changeInWords(timesWorse) : change.direction;
}
