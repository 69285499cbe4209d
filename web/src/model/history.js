// What views leave out of a history unless they are asked: minor changes and stray values.

import { countedValue, extent, quantile, withoutMissing } from "./results.js";

/** A value is judged by the median of this many around it, so two strays in a row are found. */
const NEIGHBOURHOOD = 5;

/** Fewer values than this do not say what is usual. */
const FEWEST_VALUES = 4;

/** The usual values are taken to spread over at least this share of their size. */
const LEAST_SPREAD = 0.2;

/** A stray lies more than this many spreads beyond the usual values. */
const FENCE_SPREADS = 1.25;

/**
 * Returns a history without its minor changes.
 * @param {Api["History"]} history
 * @param {number} [keptExperimentId] A change that starts with this experiment stays all the same.
 * @returns {Api["History"]}
 */
export function withoutMinorChanges(history, keptExperimentId) {
  const { observations, changes, standings } = history;
  const isKept = (/** @type {unknown} */ _, /** @type {number} */ place) =>
    !standings[place].minor || observations[changes[place].index].experiment === keptExperimentId;
  return { ...history, changes: changes.filter(isKept), standings: standings.filter(isKept) };
}

/**
 * Returns the bounds beyond which a value is a stray. Every level lies within them, however short.
 * @param {Api["History"][]} histories Those that share a chart.
 */
export function fence(histories) {
  const usual = histories.flatMap(({ observations, changes }) => [
    ...usualValues(withoutMissing(observations.map(countedValue))),
    ...changes.flatMap(({ before, after }) => [before, after]),
  ]);
  return around(usual);
}

/**
 * Returns the same bounds for plain values.
 * @param {number[]} values In the order of time.
 */
export function fenceOf(values) {
  return around(usualValues(values));
}

/** @param {number[]} usual */
function around(usual) {
  if (usual.length === 0) return { least: -Infinity, most: Infinity };
  const { least, most } = extent(usual);
  const size = Math.max(Math.abs(least), Math.abs(most));
  const margin = FENCE_SPREADS * Math.max(most - least, LEAST_SPREAD * size) || Infinity;
  return { least: least - margin, most: most + margin };
}

/** @param {number[]} values */
function usualValues(values) {
  if (values.length < FEWEST_VALUES) return values;
  const lastStart = Math.max(0, values.length - NEIGHBOURHOOD);
  return Array.from({ length: lastStart + 1 }, (_, start) =>
    quantile(values.slice(start, start + NEIGHBOURHOOD), 0.5),
  );
}

/**
 * Lists the values and the ends of their intervals that lie within bounds.
 * @param {Api["History"][]} histories
 * @param {{least: number, most: number}} bounds
 */
export function valuesWithin(histories, { least, most }) {
  const all = histories
    .flatMap(({ observations }) => observations)
    .flatMap(({ value, low, high }) => [value, low, high]);
  return withoutMissing(all).filter((value) => least <= value && value <= most);
}

/**
 * Returns a change as far as it still stands.
 * @template {{ratio?: number | null}} Change
 * @param {Change} change
 * @param {{remaining?: number | null}} standing
 * @returns {Change}
 */
export function whatIsLeft(change, { remaining }) {
  return { ...change, ratio: remaining };
}
