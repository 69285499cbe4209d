// A bisection closing in: its culprits, and the stretch of the range that each probe spans.

import { h, withClass } from "../../core/dom.js";
import { changeInWords, count, interval, MISSING, shortHash, times } from "../../model/format.js";
import { hasEnded } from "../../model/results.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { table } from "../../ui/table.js";
import { explanationCard } from "../profile/explanation.js";

/** @typedef {Api["Bisection"]} Bisection */

/** @type {Record<Api["ProbePurpose"], string>} */
const PURPOSES = { survey: "Survey", ends: "Ends", narrow: "Narrow", confirm: "Confirm" };

/** A stretch is drawn at least this wide, as a share of the range. */
const NARROWEST = 0.008;

/** @param {Api["Report"]} report */
export function bisectionTab(report) {
  const { bisection } = report;
  if (!bisection) return undefined;
  const { culprits, commits, passed_over: passedOver } = bisection;
  const whole = { earlier: 0, later: commits.length - 1 };
  const extent = h("span.muted", `${count(whole.later, "commit")} in ${range(bisection, whole)}`);
  return [
    culprits.length > 0 && card("Culprits", culpritsTable(bisection)),
    report.explanations?.map(({ culprit, ...explanation }) =>
      explanationCard(`Why ${range(bisection, culprits[culprit])} changed it`, explanation),
    ),
    card("Probes", [probesTable(bisection, hasEnded(report)), legend()], extent),
    passedOver.length > 0 && card("Passed over", passedOverTable(bisection)),
  ];
}

/** @param {Bisection} bisection */
function culpritsTable(bisection) {
  /** @param {Api["Culprit"]} culprit */
  const commitCell = ({ commit, candidates }) => [
    !commit && h("div.muted", "One of these, which could not be told apart:"),
    candidates.map(commitLine),
  ];
  /** @type {import("../../ui/table.js").Columns<Api["Culprit"]>} */
  const columns = [
    { title: "Commit", look: "wide", cell: commitCell },
    { title: "Change", cell: ({ ratio }) => changeInWords(badness(bisection, ratio)) },
    { title: "Ratio", look: "number", cell: ({ ratio }) => times(ratio) },
    { title: "95% interval", look: "number", cell: (culprit) => interval(culprit, times) },
  ];
  return table("Culprits", columns, bisection.culprits);
}

/**
 * @param {Bisection} bisection
 * @param {boolean} isOver
 */
function probesTable(bisection, isOver) {
  const { probes } = bisection;
  /** @param {Api["BisectionProbe"]} probe */
  const ratioCell = (probe) => {
    if (probe.ratio) return times(probe.ratio.value);
    return !isOver && probe === probes.at(-1) ? "under way" : MISSING;
  };
  /** @type {import("../../ui/table.js").Columns<Api["BisectionProbe"]>} */
  const columns = [
    { title: "Probe", cell: (probe) => `${probes.indexOf(probe) + 1}. ${PURPOSES[probe.purpose]}` },
    { title: "From good to bad", look: "wide", cell: (probe) => stretch(bisection, probe) },
    { title: "Range", cell: (probe) => h("code", range(bisection, probe)) },
    { title: "Rounds", look: "number", cell: ({ rounds }) => String(rounds) },
    { title: "Ratio", look: "number", cell: ratioCell },
  ];
  return table("Probes", columns, probes);
}

/**
 * Draws where a probe lies in the range, over the steps that are confirmed or suspected.
 * @param {Bisection} bisection
 * @param {Api["BisectionProbe"]} probe
 */
function stretch({ commits, culprits, suspected }, probe) {
  const total = commits.length - 1;
  /** @param {Api["CommitPair"]} pair */
  const span = ({ earlier, later }) => {
    const width = Math.max((later - earlier) / total, NARROWEST);
    return { x: `${100 * Math.min(earlier / total, 1 - width)}%`, width: `${100 * width}%` };
  };
  const label = `Commits ${probe.earlier + 1} to ${probe.later} of ${total}`;
  const bar = withClass("rect.probed", !probe.ratio && "unmeasured");
  return h(
    "svg.stretch",
    { role: "img", "aria-label": label },
    h("rect.whole", { y: 10, width: "100%", height: 2 }),
    suspected && h("rect.suspected", { ...span(suspected), height: 22 }),
    culprits.map((culprit) => h("rect.culprit", { ...span(culprit), height: 22 })),
    h(bar, { ...span(probe), y: 6, height: 10, rx: 2 }),
  );
}

function legend() {
  return h(
    "p.muted",
    "Each bar runs between two commits that were launched in turns, and the ratio is the later " +
      "one's value over the earlier one's. The band behind marks where a step is suspected, and " +
      "turns red once fresh rounds confirm it.",
  );
}

/** @param {Bisection} bisection */
function passedOverTable({ commits, passed_over: passedOver }) {
  /** @type {import("../../ui/table.js").Columns<Api["PassedOver"]>} */
  const columns = [
    { title: "Commit", cell: ({ place }) => commitLine(commits[place]) },
    { title: "Why", look: "wide", cell: ({ reason }) => prose(reason) },
  ];
  return table("Commits that were passed over", columns, passedOver);
}

/** @param {Api["RangeCommit"]} commit */
function commitLine({ commit, subject }) {
  return h("div", h("code", { title: commit }, shortHash(commit)), " ", subject);
}

/**
 * Writes a pair of commits as git writes a range.
 * @param {Bisection} bisection
 * @param {Api["CommitPair"]} pair
 */
function range({ commits }, { earlier, later }) {
  return [earlier, later].map((place) => shortHash(commits[place].commit)).join("..");
}

/**
 * Turns a ratio so that more than 1 is worse.
 * @param {Bisection} bisection
 * @param {number} ratio
 */
function badness({ followed }, ratio) {
  return followed?.better === "higher" ? 1 / ratio : ratio;
}
