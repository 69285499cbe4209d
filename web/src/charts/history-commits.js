// The commits of a history: their subjects, and the links to them.

import { hoverText } from "./text.js";

/** A height on the chart's rail, between those of provenance and notes. */
const COMMIT_HEIGHT = 0.06;

const SHORT_HASH_DIGITS = 10;

/**
 * Writes a commit as the start of its hash and its subject.
 * @param {Api["ObservedCommit"]} commit
 */
export function commitText({ hash, subject }) {
  return `${hash.slice(0, SHORT_HASH_DIGITS)} ${subject}`;
}

/**
 * Draws a tick under the first run of each commit. It links to the commit where the remote is known.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {import("./history-scales.js").XScale["positionOf"]} positionOf
 * @returns {Trace[]}
 */
export function commitMarks(canvas, { observations }, positionOf) {
  const firstRuns = observations.flatMap((observation, index) => {
    const { commit } = observation;
    const isNew = commit && commit.hash !== observations[index - 1]?.commit?.hash;
    return isNew ? { commit, x: positionOf(observation) } : [];
  });
  if (firstRuns.length === 0) return [];
  return [
    {
      name: "commit",
      mode: "markers",
      yaxis: "y2",
      x: firstRuns.map(({ x }) => x),
      y: firstRuns.map(() => COMMIT_HEIGHT),
      marker: { symbol: "line-ns-open", size: 9, color: canvas.muted, line: { width: 2 } },
      hovertext: firstRuns.map(({ commit }) =>
        hoverText(commitText(commit), commit.url && "Click to open the commit"),
      ),
      customdata: firstRuns.map(({ commit }) => commit.url ?? null),
    },
  ];
}
