// A point's profile: why it differs from its baseline, its time by rank, its calls and resources.

import { h } from "../../core/dom.js";
import { count, percent, quantity, times } from "../../model/format.js";
import { meter } from "../../ui/badges.js";
import { card, factList } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { table } from "../../ui/table.js";
import { partName, stackedBars, sum } from "./bars.js";
import { explanationCard } from "./explanation.js";

/** Up to this many ranks each get a labelled bar. More are drawn as columns. */
const MOST_RANK_BARS = 16;

/** Under the columns, this many of the busiest ranks are named. */
const NAMED_RANKS = 5;

const RANK_PARTS = ["computing", "in MPI"];

/**
 * @param {Api["Report"]} report
 * @param {Api["PointReport"]} point
 * @param {string} metricName
 */
export function profileCards(report, point, metricName) {
  const { profile, profile_reason: reason } = point;
  const explanations = report.comparisons
    .filter((entry) => entry.point === point.key && entry.metric === metricName)
    .map(({ label, explanation }) => explanationCard(`Why: ${label}`, explanation));
  if (!profile) {
    return [explanations, reason && card("Profile", h("p.muted", prose(`None: ${reason}`)))];
  }
  const origin = `Of ${count(profile.launches, "profiled launch", "profiled launches")}, the median`;
  return [
    explanations,
    card("Time by rank", timeByRank(profile, point.ranks), h("span.muted", origin)),
    profile.calls.length > 0 && card("MPI calls", callTable(profile)),
    card("Resources", resourceList(profile)),
  ];
}

/**
 * @param {Api["ProfileReport"]} profile
 * @param {number} worldSize
 */
function timeByRank({ ranks, mpi_share: mpiShare, imbalance }, worldSize) {
  const summary =
    `${percent(mpiShare)} of the time is in MPI. ` +
    `The busiest rank computes for ${times(imbalance)} the mean.`;
  const legend = h("div.row", RANK_PARTS.map(partName));
  if (ranks.length <= MOST_RANK_BARS) return [h("p", summary), rankBars(ranks), legend];

  const busiestFirst = ranks.toSorted((a, b) => b.other - a.other);
  const selection =
    ranks.length < worldSize
      ? `${ranks.length} of ${count(worldSize, "rank")}, in their order: ` +
        "the busiest, the idlest, and others at even distances."
      : "A column for each rank, in their order.";
  return [
    h("p", summary),
    rankColumns(ranks),
    legend,
    h("p.muted", `${selection} These compute for longest:`),
    rankBars(busiestFirst.slice(0, NAMED_RANKS)),
  ];
}

/** @param {Api["RankTimes"][]} ranks */
function rankBars(ranks) {
  const bars = ranks.map(({ rank, host, other, mpi }) => ({
    label: `${rank} on ${host}`,
    values: [other, mpi],
    text: `${percent(mpi / (mpi + other) || 0)} MPI`,
  }));
  return stackedBars(RANK_PARTS, bars);
}

/** @param {Api["RankTimes"][]} ranks */
function rankColumns(ranks) {
  const longest = Math.max(...ranks.map(({ mpi, other }) => mpi + other)) || 1;
  const columns = ranks.map(({ rank, host, other, mpi }) => {
    const spent = `${quantity(other, "s")} computing, ${quantity(mpi, "s")} in MPI`;
    return h(
      "div",
      { title: `Rank ${rank} on ${host}: ${spent}` },
      [other, mpi].map((seconds) => h("span", { style: `height: ${(100 * seconds) / longest}%` })),
    );
  });
  const label = "Computing and MPI time, with a column for each rank";
  return h("div.rank-columns", { role: "img", "aria-label": label }, columns);
}

/** @param {Api["ProfileReport"]} profile */
function callTable({ calls, mpi_share: mpiShare }) {
  const mpiSeconds = sum(calls.map(({ time }) => time)) || 1;
  const shareCell = (/** @type {Api["CallTotals"]} */ { time }) => {
    const share = (mpiShare * time) / mpiSeconds;
    return h("span.row.tight", meter(share), percent(share));
  };
  /** @type {import("../../ui/table.js").Columns<Api["CallTotals"]>} */
  const columns = [
    { title: "Call", cell: ({ name }) => h("code", name) },
    { title: "Share of all time", cell: shareCell },
    { title: "Time", look: "number", cell: ({ time }) => quantity(time, "s") },
    { title: "Count", look: "number", cell: (call) => wholeNumber(call.count) },
    { title: "Bytes", look: "number", cell: ({ bytes }) => quantity(bytes, "B") },
  ];
  return [table("MPI calls", columns, calls), h("p.muted", "Summed over the ranks of one launch.")];
}

/** @param {Api["ProfileReport"]} profile */
function resourceList(profile) {
  const { counters, reason } = profile;
  /** @type {[string, Child][]} */
  const counted = counters
    ? [
        ["Cycles", wholeNumber(counters.cycles)],
        ["Instructions", wholeNumber(counters.instructions)],
        ["Cache misses", wholeNumber(counters.cache_misses)],
      ]
    : [["Cycles, instructions, cache misses", h("span.muted", prose(`None: ${reason}`))]];
  return factList([
    ["Peak memory of the largest rank", quantity(profile.peak_memory, "B")],
    ["CPU time", quantity(profile.cpu_time, "s")],
    ["Involuntary context switches", wholeNumber(profile.involuntary_switches)],
    ...counted,
  ]);
}

/** @param {number} value */
function wholeNumber(value) {
  return value.toLocaleString("en");
}
