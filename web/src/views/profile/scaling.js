// Where the time goes along the curves of a scaling study.

import { h } from "../../core/dom.js";
import { percent } from "../../model/format.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { COLOURED_PARTS, OTHER_CALLS, partName, stackedBars, sum } from "./bars.js";

/** The most points that get a bar. */
const MOST_BARS = 60;

/**
 * Draws each point's time as shares of computing and the longest calls, unless none has a profile.
 * @param {Api["PointReport"][]} points
 */
export function scalingProfileCard(points) {
  const profiled = points.flatMap((point) => {
    const figures = point.by_sweep.find(({ sweep }) => sweep === point.sweep);
    return point.profile && figures ? [{ ...figures, profile: point.profile }] : [];
  });
  const shown = profiled.slice(0, MOST_BARS);
  if (shown.length === 0) return null;

  const calls = longestCalls(shown.map(({ profile }) => profile));
  const names = ["computing", ...calls, OTHER_CALLS];
  const bars = shown.map(({ label, profile }) => {
    const ofCalls = calls.map((name) => shareOf(profile, name));
    const rest = Math.max(0, profile.mpi_share - sum(ofCalls));
    const values = [1 - profile.mpi_share, ...ofCalls, rest];
    return { label, values, text: `${percent(profile.mpi_share)} MPI` };
  });
  const sentences = shown.map(({ label, explanation }) =>
    h("li", h("strong", label), " ", prose(explanation ?? "")),
  );
  return card("Where the time goes", [
    stackedBars(names, bars, percent),
    h("div.row", names.map(partName)),
    h("ul", sentences),
    profiled.length > shown.length && h("p.muted", "The other points' pages have their profiles."),
  ]);
}

/**
 * Returns the share of all time that is in one call.
 * @param {Api["ProfileReport"]} profile
 * @param {string} name
 */
function shareOf({ calls, mpi_share: mpiShare }, name) {
  const seconds = calls.find((call) => call.name === name)?.time;
  return seconds ? (mpiShare * seconds) / sum(calls.map(({ time }) => time)) : 0;
}

/**
 * Names the calls that take the largest share of any profile, as many as there are colours for.
 * @param {Api["ProfileReport"][]} profiles
 */
function longestCalls(profiles) {
  const names = new Set(profiles.flatMap(({ calls }) => calls.map(({ name }) => name)));
  const weighed = [...names].map((name) => {
    return { name, share: Math.max(...profiles.map((profile) => shareOf(profile, name))) };
  });
  weighed.sort((a, b) => b.share - a.share);
  return weighed.slice(0, COLOURED_PARTS - 1).map(({ name }) => name);
}
