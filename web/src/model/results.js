// Small readings of what the service reports.

/** @param {{state: Api["State"]}} subject */
export function hasEnded({ state }) {
  return ["passed", "failed", "cancelled"].includes(state);
}

/** How many times worse a point is than its baseline; 0 without a ratio. @param {Api["Comparison"]} comparison */
export function badness({ ratio, better }) {
  if (!ratio) return 0;
  return better === "lower" ? ratio : 1 / ratio;
}

/** The same for a change in a history, which has a ratio only between levels above zero. @param {Api["Change"]} change */
export function changeBadness({ ratio, direction }) {
  if (!ratio) return undefined;
  return ratio > 1 === (direction === "slower") ? ratio : 1 / ratio;
}

/** @param {number[]} values At least one. @param {number} share */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const below = sorted[Math.floor(place)];
  return below + (sorted[Math.ceil(place)] - below) * (place % 1);
}

/** @template T @param {(T | null | undefined)[]} values @returns {T[]} */
export function present(values) {
  return values.filter((value) => value != null);
}

/** @param {number[]} values */
export function extent(values) {
  return [
    values.reduce((least, value) => Math.min(least, value), Infinity),
    values.reduce((most, value) => Math.max(most, value), -Infinity),
  ];
}

/** The value of a run that counts in its history. @param {Api["Observation"]} run */
export function counted(run) {
  return run.excluded == null ? run.value : null;
}

/** The last run before a change that counts, and the first after it. @param {Api["History"]} history @param {Api["Change"]} change */
export function sidesOf({ observations }, { index }) {
  const after = observations[index];
  return [observations.slice(0, index).findLast((run) => counted(run) != null) ?? after, after];
}
