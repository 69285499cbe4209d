// Comparisons as a forest plot and a table, and what differed between the two set-ups.

import { chart } from "../charts/chart.js";
import { forestFigure, ratioAxis } from "../charts/forest.js";
import { hover, intervalLine } from "../charts/style.js";
import { h } from "../core/dom.js";
import { hrefWith, links, route } from "../core/router.js";
import { change, count, figure, interval, MISSING, quantity, times } from "../model/format.js";
import { badness } from "../model/results.js";
import { badge } from "../ui/badges.js";
import { card, empty } from "../ui/layout.js";
import { differenceTable, pageOf, table } from "../ui/table.js";

const PAGE_ROWS = 30;
const MOST_UNMATCHED = 20;

/** @type {Record<string, "good" | "bad" | "muted">} */
const TONES = { slower: "bad", faster: "good", equivalent: "muted", inconclusive: "muted" };

/** @typedef {Api["Comparison"]} Comparison */

/** @param {Comparison} comparison */
function finding(comparison) {
  if (comparison.ratio == null) return "no result";
  return TONES[comparison.verdict] === "muted" ? comparison.verdict : change(badness(comparison));
}

/** @param {Comparison} comparison */
export function verdictBadge(comparison) {
  return badge(comparison.ratio == null ? "warning" : comparison.verdict, finding(comparison));
}

/** @param {number} id The candidate's experiment. @param {Comparison[]} comparisons @param {Api["Contrast"] | null | undefined} contrast */
export function comparisonCards(id, comparisons, contrast) {
  const { verdict } = route().query;
  // A point without a result may have failed, which is worse than any ratio.
  const worst = (/** @type {Comparison} */ own) => badness(own) || Number.MAX_VALUE;
  const chosen = comparisons.filter((own) => !verdict || own.verdict === verdict);
  const page = pageOf(
    chosen.sort((a, b) => worst(b) - worst(a)),
    PAGE_ROWS,
  );
  const manyMetrics = new Set(comparisons.map(({ metric }) => metric)).size > 1;
  const label = (/** @type {Comparison} */ own) =>
    own.label + (manyMetrics ? `: ${own.metric}` : "");
  const ratios =
    page.rows.length > 0
      ? [forest(id, page.rows, label), ratioTable(id, page.rows, label), page.pager]
      : empty(
          "There is nothing to compare.",
          "Points are matched by their kernel, parameters and placement.",
        );
  return [
    card("Ratios, worst first", ratios, verdictFilter(comparisons, verdict)),
    contrast && contrastCard(contrast),
  ];
}

/** @param {Comparison[]} comparisons @param {string | undefined} chosen */
function verdictFilter(comparisons, chosen) {
  /** @param {string | undefined} verdict @param {number} number */
  const link = (verdict, number) =>
    (number > 0 || verdict === chosen) &&
    h(
      "a",
      { href: hrefWith({ verdict, page: null }), "aria-current": verdict === chosen },
      `${number} ${verdict ?? "in all"}`,
    );
  return h(
    "div.switcher",
    { role: "group", "aria-label": "Verdict" },
    link(undefined, comparisons.length),
    Object.keys(TONES).map((verdict) =>
      link(verdict, comparisons.filter((own) => own.verdict === verdict).length),
    ),
  );
}

/** @param {number} id @param {Comparison[]} comparisons @param {(comparison: Comparison) => string} label */
function forest(id, comparisons, label) {
  const rows = comparisons.map((own) => {
    // Rates are turned over, so that right is worse for every metric.
    const [low, high] =
      own.better === "lower"
        ? [own.low, own.high]
        : [own.high, own.low].map((end) => end && 1 / end);
    const values = `${quantity(own.baseline_median, own.unit)} → ${quantity(own.median, own.unit)}`;
    return {
      label: label(own),
      finding: finding(own),
      tone: TONES[own.verdict] ?? "muted",
      value: badness(own) || null,
      low,
      high,
      hover: hover(label(own), finding(own), values, intervalLine({ low, high }, times)),
      href: links.point(id, own.point, { metric: own.metric }),
    };
  });
  if (rows.every(({ value }) => value == null)) return null;
  const axis = ratioAxis(rows, "← faster · slower →");
  const caption =
    "Cost against the baseline, with 95% intervals. Verdicts allow for the number of comparisons.";
  return chart(
    "Ratios against the baseline",
    (canvas) => forestFigure(canvas, rows, axis, 1),
    caption,
  );
}

/** @param {number} id @param {Comparison[]} comparisons @param {(comparison: Comparison) => string} label */
function ratioTable(id, comparisons, label) {
  const verdict = (/** @type {Comparison} */ own) => [
    h("div.row.tight", verdictBadge(own), own.trips_gate && badge("failed", "trips the gate")),
    own.reason && h("small.reason", own.reason),
    own.launches_needed &&
      h("small.reason", `about ${own.launches_needed} launches a side would decide it`),
  ];
  return table(
    "Ratios",
    [
      {
        title: "Point",
        cell: (own) =>
          h("a.name", { href: links.point(id, own.point, { metric: own.metric }) }, label(own)),
      },
      {
        title: "Baseline",
        look: "number",
        cell: ({ baseline, baseline_median: median, unit, metric }) =>
          h(
            "a",
            { href: links.point(baseline.experiment, baseline.key, { metric }) },
            quantity(median, unit),
          ),
      },
      { title: "Candidate", look: "number", cell: (own) => quantity(own.median, own.unit) },
      {
        title: "Ratio",
        look: "number",
        cell: ({ ratio }) => h("strong", ratio == null ? MISSING : times(ratio)),
      },
      {
        title: "95% interval",
        look: "number",
        cell: (own) => h("span.muted", interval(own, figure)),
      },
      { title: "Verdict", cell: verdict },
    ],
    comparisons,
  );
}

/** @param {Api["Contrast"]} contrast */
function contrastCard(contrast) {
  const { experiment, name, differences, interleaved } = contrast;
  /** @param {string} side @param {string[]} labels */
  const unmatched = (side, labels) =>
    labels.length > 0 &&
    h(
      "details",
      { key: side },
      h("summary", `${count(labels.length, "point")} only in the ${side}`),
      h(
        "ul",
        labels.slice(0, MOST_UNMATCHED).map((label) => h("li", label)),
        labels.length > MOST_UNMATCHED && h("li", "…"),
      ),
    );
  const drift = contrast.used_history
    ? "The two ran at different times. The intervals allow for how their histories scatter."
    : "The two ran at different times, so drift of the machine looks like a difference. Variants in one experiment take turns, and avoid that.";
  return card(
    "What differed",
    [
      differences.length > 0
        ? differenceTable(differences, ["Baseline", "Candidate"])
        : h("p", "Their labels and provenance are the same."),
      unmatched("baseline", contrast.only_in_baseline),
      unmatched("candidate", contrast.only_in_candidate),
      h(
        "p.muted",
        interleaved ? "Their launches took turns, so drift falls on both alike." : drift,
      ),
    ],
    h("a", { href: links.experiment(experiment) }, `Baseline: ${name} #${experiment}`),
  );
}
