// Comparisons as a forest plot and a table, and what differed between the two set-ups.

import { chart } from "../charts/chart.js";
import { forestFigure, ratioAxis } from "../charts/forest.js";
import { hoverText, intervalLine } from "../charts/text.js";
import { h } from "../core/dom.js";
import { hrefWith, links, route } from "../core/router.js";
import {
  changeInWords,
  count,
  interval,
  MISSING,
  quantity,
  threeFigures,
  times,
} from "../model/format.js";
import { badness } from "../model/results.js";
import { badge } from "../ui/badges.js";
import { card, emptyState } from "../ui/layout.js";
import { currentPage, differenceTable, table } from "../ui/table.js";
import { comparisonExplanationCard } from "./profile/explanation.js";

const PAGE_ROWS = 30;
const MOST_UNMATCHED = 20;

/** @type {Record<string, "good" | "bad" | "muted">} */
const TONES = { slower: "bad", faster: "good", equivalent: "muted", inconclusive: "muted" };

/** Where higher is better, a ratio above 1 is good news, so such metrics have a chart of their own. */
const DIRECTIONS = {
  lower: { title: "Ratios against the baseline", axisTitle: "← faster · slower →" },
  higher: { title: "Ratios of rates against the baseline", axisTitle: "← slower · faster →" },
};

/** @typedef {Api["Comparison"]} Comparison */

/**
 * Writes a verdict. One that found a difference says how large it is, such as `31% slower`.
 * @param {Comparison} comparison
 */
function verdictText(comparison) {
  if (!wasTested(comparison)) return "no result";
  const hasSize = comparison.ratio != null && TONES[comparison.verdict] !== "muted";
  return hasSize ? changeInWords(badness(comparison)) : comparison.verdict;
}

/**
 * Tells whether the two sides could be tested. Values of zero or less can, but have no ratio.
 * @param {Comparison} comparison
 */
function wasTested({ p }) {
  return p != null;
}

/** @param {Comparison} comparison */
export function verdictBadge(comparison) {
  const state = wasTested(comparison) ? comparison.verdict : "warning";
  return badge(state, verdictText(comparison));
}

/**
 * Draws the comparisons that the address asks for, worst first, and what differed between the two
 * sides.
 * @param {number} candidateId
 * @param {Comparison[]} comparisons
 * @param {Api["Contrast"] | null | undefined} contrast
 */
export function comparisonCards(candidateId, comparisons, contrast) {
  // A filter that is left over from other sides, and matches nothing here, gives way.
  const chosenVerdict = comparisons.find(
    ({ verdict }) => verdict === route().query.verdict,
  )?.verdict;
  const matching = comparisons.filter(({ verdict }) => !chosenVerdict || verdict === chosenVerdict);
  const worstFirst = matching.toSorted((a, b) => severity(b) - severity(a));
  const page = currentPage(worstFirst, PAGE_ROWS);
  const hasSeveralMetrics = new Set(comparisons.map(({ metric }) => metric)).size > 1;
  const labelOf = (/** @type {Comparison} */ { label, metric }) =>
    hasSeveralMetrics ? `${label}: ${metric}` : label;
  const ratios =
    page.rows.length > 0
      ? [
          ratioCharts(candidateId, page.rows, labelOf),
          ratioTable(candidateId, page.rows, labelOf, contrast),
          page.pager,
        ]
      : emptyState(
          "There is nothing to compare.",
          "Points are matched by their kernel, parameters and placement.",
        );
  return [
    card("Ratios, worst first", ratios, verdictFilter(comparisons, chosenVerdict)),
    comparisonExplanationCard(candidateId, matching),
    contrast && contrastCard(contrast),
  ];
}

/**
 * Ranks a comparison. A point that could not be tested may have failed, which is worse than any ratio.
 * @param {Comparison} comparison
 */
function severity(comparison) {
  return wasTested(comparison) ? badness(comparison) : Number.MAX_VALUE;
}

/**
 * Draws a link for each verdict that occurs, with how often it does.
 * @param {Comparison[]} comparisons
 * @param {string | undefined} chosenVerdict
 */
function verdictFilter(comparisons, chosenVerdict) {
  /** @param {string | undefined} verdict Undefined stands for all of them. */
  const filterLink = (verdict) => {
    const matching = comparisons.filter((comparison) => !verdict || comparison.verdict === verdict);
    const isChosen = verdict === chosenVerdict;
    if (matching.length === 0 && !isChosen) return null;
    const attributes = { href: hrefWith({ verdict, page: null }), "aria-current": isChosen };
    return h("a", attributes, `${matching.length} ${verdict ?? "in all"}`);
  };
  const filterLinks = [undefined, ...Object.keys(TONES)].map(filterLink);
  return h("div.switcher", { role: "group", "aria-label": "Verdict" }, filterLinks);
}

/**
 * Draws the ratios as the table gives them, in a forest plot for each direction that has any.
 * @param {number} candidateId
 * @param {Comparison[]} comparisons
 * @param {(comparison: Comparison) => string} labelOf
 */
function ratioCharts(candidateId, comparisons, labelOf) {
  const caption =
    "The candidate over its baseline, with 95% intervals. " +
    "Verdicts allow for the number of comparisons.";
  return Object.entries(DIRECTIONS).map(([direction, { title, axisTitle }]) => {
    const rows = comparisons
      .filter(({ better }) => better === direction)
      .map((comparison) => forestRow(candidateId, comparison, labelOf(comparison)));
    if (rows.every(({ value }) => value == null)) return null;
    const axis = ratioAxis(rows, axisTitle);
    return chart(title, (canvas) => forestFigure(canvas, rows, axis, 1), caption);
  });
}

/**
 * @param {number} candidateId
 * @param {Comparison} comparison
 * @param {string} label
 * @returns {import("../charts/forest.js").Row}
 */
function forestRow(candidateId, comparison, label) {
  const { median, unit, ratio, low, high } = comparison;
  const finding = verdictText(comparison);
  const mediansLine = `${baselineMedian(comparison)} → ${quantity(median, unit)}`;
  return {
    label,
    finding,
    tone: TONES[comparison.verdict] ?? "muted",
    value: ratio,
    low,
    high,
    hover: hoverText(label, finding, mediansLine, intervalLine(comparison, times)),
    href: candidateHref(candidateId, comparison),
  };
}

/**
 * @param {number} candidateId
 * @param {Comparison} comparison
 */
function candidateHref(candidateId, { point, metric }) {
  return links.point(candidateId, point, { metric });
}

/**
 * @param {number} candidateId
 * @param {Comparison[]} comparisons
 * @param {(comparison: Comparison) => string} labelOf
 * @param {Api["Contrast"] | null | undefined} contrast
 */
function ratioTable(candidateId, comparisons, labelOf, contrast) {
  const pointCell = (/** @type {Comparison} */ comparison) =>
    h("a.name", { href: candidateHref(candidateId, comparison) }, labelOf(comparison));
  return table(
    "Ratios",
    [
      { title: "Point", look: "wide", cell: pointCell },
      { title: "Metric", cell: ({ metric }) => metric },
      {
        title: "Baseline",
        look: "number",
        cell: (comparison) => baselineLink(comparison, contrast),
      },
      { title: "Candidate", look: "number", cell: ({ median, unit }) => quantity(median, unit) },
      {
        title: "Ratio",
        look: "number",
        cell: ({ ratio }) => h("strong", ratio == null ? MISSING : times(ratio)),
      },
      {
        title: "95% interval",
        look: "number",
        cell: (comparison) => h("span.muted", interval(comparison, threeFigures)),
      },
      { title: "Verdict", cell: verdictCell },
    ],
    comparisons,
  );
}

/**
 * Writes the baseline's median in its own unit, which may not be the candidate's.
 * @param {Comparison} comparison
 */
function baselineMedian({ baseline_median: median, baseline_unit: unit }) {
  return quantity(median, unit);
}

/**
 * Draws the baseline's median, as a link to its point unless its experiment is missing.
 * @param {Comparison} comparison
 * @param {Api["Contrast"] | null | undefined} contrast
 */
export function baselineLink(comparison, contrast) {
  const { baseline, metric } = comparison;
  const text = baselineMedian(comparison);
  if (contrast?.missing) return text;
  return h("a", { href: links.point(baseline.experiment, baseline.key, { metric }) }, text);
}

/** @param {Comparison} comparison */
function verdictCell(comparison) {
  const { trips_gate: tripsGate, reason, launches_needed: launchesNeeded } = comparison;
  return [
    h("div.row.tight", verdictBadge(comparison), tripsGate && badge("failed", "trips the gate")),
    reason && h("small.reason", reason),
    launchesNeeded &&
      h("small.reason", `about ${launchesNeeded} launches on each side would decide it`),
  ];
}

/**
 * Draws what differed between the two sides, apart from their results.
 * @param {Api["Contrast"]} contrast
 */
function contrastCard(contrast) {
  const { differences } = contrast;
  const content = [
    differences.length > 0
      ? differenceTable(differences, "Baseline", "Candidate")
      : h("p", "Their labels and provenance are the same."),
    unmatchedPoints("baseline", contrast.only_in_baseline),
    unmatchedPoints("candidate", contrast.only_in_candidate),
    h("p.muted", driftText(contrast)),
  ];
  return card("What differed", content, baselineName(contrast));
}

/**
 * Names the baseline and its variant, as a link unless it is missing.
 * @param {Api["Contrast"]} contrast
 */
function baselineName({ experiment, name, missing, baseline_variant: variant }) {
  if (missing) return h("span.muted", `Baseline: ${name}, which is no longer here`);
  const text = `Baseline: ${name} #${experiment}${variant ? `, variant ${variant}` : ""}`;
  return h("a", { href: links.experiment(experiment) }, text);
}

/**
 * Lists the points that only one side has, if there are any.
 * @param {"baseline" | "candidate"} side
 * @param {string[]} labels
 */
function unmatchedPoints(side, labels) {
  if (labels.length === 0) return null;
  const items = labels.slice(0, MOST_UNMATCHED).map((label) => h("li", label));
  return h(
    "details",
    { key: side },
    h("summary", `${count(labels.length, "point")} only in the ${side}`),
    h("ul", items, labels.length > MOST_UNMATCHED && h("li", "…")),
  );
}

/**
 * Says how a drift in the machine's speed affects the comparison.
 * @param {Api["Contrast"]} contrast
 */
function driftText(contrast) {
  if (contrast.interleaved) {
    return "Their launches took turns, so a drift in the machine's speed affects both alike.";
  }
  if (contrast.used_history) {
    return "The two ran at different times. The intervals allow for the scatter in their histories.";
  }
  return (
    "The two ran at different times, so a drift in the machine's speed would look like a " +
    "difference. To avoid that, run them as variants of one experiment, which take turns."
  );
}
