// Compares any two experiments, or two variants of one.

import { download } from "../core/api.js";
import { controlValue, h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { hrefWith, links, pushQuery, route } from "../core/router.js";
import { snapshot } from "../core/snapshot.js";
import { dateTime } from "../model/format.js";
import { withoutMissing } from "../model/results.js";
import { gateBadge } from "../ui/badges.js";
import { linkButton } from "../ui/buttons.js";
import { chosenNumber, picker } from "../ui/controls.js";
import { downloadMenu } from "../ui/downloads.js";
import { answerCard, emptyState, pageHeader, section } from "../ui/layout.js";
import { prose } from "../ui/prose.js";
import { levelsBetween } from "./alerts/levels.js";
import { comparisonCards } from "./comparisons.js";
import { originFacts } from "./experiment/origin.js";

/** Each side offers this many of the newest experiments. A search reaches the others. */
const MOST_OFFERED = 200;

/** Other sides, or another metric, start again with all of their comparisons. */
const NO_FILTER = { verdict: null, page: null };

/** @typedef {Params<Paths["/compare"]["get"]>} CompareParams */

export function compareView() {
  const baseline = chosenNumber("baseline");
  const candidate = chosenNumber("candidate");
  const metricNames = snapshot ? undefined : sharedMetrics([baseline, candidate]);
  const { metric: askedMetric } = route().query;
  // A metric that is left over from other sides gives way to the primary one.
  const metric = metricNames && !metricNames.includes(askedMetric ?? "") ? undefined : askedMetric;
  // A snapshot holds single comparisons, so it offers no others.
  const choices = snapshot
    ? [sideFacts("Baseline", baseline), sideFacts("Candidate", candidate)]
    : h(
        "div.controls",
        sidePickers("Baseline", baseline),
        sidePickers("Candidate", candidate),
        otherControls(metricNames ?? [], metric),
      );
  const choicesCard = h("section.card", { "aria-label": "Sides" }, choices);
  if (!baseline || !candidate) return [pageHeader("Compare"), choicesCard, invitation(candidate)];

  const { baseline_variant, candidate_variant, fail_if_slower } = route().query;
  const params = {
    baseline,
    candidate,
    baseline_variant,
    candidate_variant,
    metric,
    fail_if_slower,
    on_inconclusive: chosenPolicy(),
  };
  const seriesId = chosenNumber("series");
  return [
    pageHeader("Compare", { actions: !snapshot && comparisonActions(params) }),
    seriesId && section(() => levelsBetween(seriesId, baseline, candidate)),
    choicesCard,
    section(() => {
      // Only the reports tell whether the metric still applies.
      if (metric && !snapshot)
        for (const id of [baseline, candidate]) resource("/experiments/{id}/report", { id }).need();
      return comparisonResult(resource("/compare", params).need());
    }),
  ];
}

/**
 * Returns what the address asks for an inconclusive comparison. That counts only with a gate.
 * @returns {CompareParams["on_inconclusive"]}
 */
function chosenPolicy() {
  const { fail_if_slower: threshold, on_inconclusive: policy } = route().query;
  return threshold && policy === "fail" ? policy : undefined;
}

/** @param {CompareParams} params */
function comparisonActions(params) {
  const swappedHref = hrefWith({
    baseline: params.candidate,
    candidate: params.baseline,
    baseline_variant: params.candidate_variant,
    candidate_variant: params.baseline_variant,
    ...NO_FILTER,
  });
  return [
    linkButton("Swap sides", swappedHref, { icon: "compare" }),
    downloadMenu(`compare-${params.baseline}-${params.candidate}`, (fileName, format) =>
      download(fileName, "get", "/compare", { ...params, format }),
    ),
  ];
}

/**
 * Asks the user to choose the sides that are still missing.
 * @param {number | undefined} candidateId
 */
function invitation(candidateId) {
  const advice = "Or choose one experiment on both sides, and two of its variants.";
  const suggestion = candidateId && previousExperimentButton(candidateId);
  return h("div.card", emptyState("Choose a baseline and a candidate.", advice, suggestion));
}

/**
 * Offers the latest earlier experiment of the same name as the baseline, if there is one.
 * @param {number} candidateId
 */
function previousExperimentButton(candidateId) {
  const name = resource("/experiments/{id}", { id: candidateId }).data?.name;
  if (!name) return null;
  const earlierPage = resource("/experiments", { search: name, before: candidateId }).data;
  const previous = earlierPage?.experiments.find((experiment) => experiment.name === name);
  if (!previous) return null;
  const text = `Take #${previous.id}, its previous run`;
  return linkButton(text, hrefWith({ baseline: previous.id }), { look: "primary" });
}

/**
 * Returns an experiment's report, or undefined if none is chosen or it has not arrived.
 * @param {number | undefined} id
 */
function loadedReport(id) {
  return id ? resource("/experiments/{id}/report", { id }).data : undefined;
}

/**
 * Says which experiment one side is, and when and where it ran.
 * @param {"Baseline" | "Candidate"} title
 * @param {number | undefined} id
 */
function sideFacts(title, id) {
  const report = loadedReport(id);
  const variant = route().query[`${title.toLowerCase()}_variant`];
  return h(
    "div.dotted",
    h("strong", title),
    id && h("a", { href: links.experiment(id) }, `${report?.name ?? ""} #${id}`),
    variant && h("span", `variant ${variant}`),
    report && [h("span", dateTime(report.submitted_at)), originFacts(report)],
  );
}

/**
 * Draws the pickers for one side's experiment and variant.
 * @param {"Baseline" | "Candidate"} title
 * @param {number | undefined} chosenId
 */
function sidePickers(title, chosenId) {
  const experimentKey = title.toLowerCase();
  const variantKey = `${experimentKey}_variant`;
  const { search } = route().query;
  const newest = resource("/experiments", { search, limit: MOST_OFFERED }).data?.experiments ?? [];
  const chosenReport = loadedReport(chosenId);
  const isChosenListed = newest.some(({ id }) => id === chosenId);
  const offered = chosenReport && !isChosenListed ? [chosenReport, ...newest] : newest;
  /** @type {import("../ui/controls.js").Option[]} */
  const options = [["", "Choose an experiment"], ...offered.map(experimentOption)];
  const variants = new Set(
    withoutMissing(chosenReport?.points.map(({ variant }) => variant) ?? []),
  );
  // The service chooses an open baseline's variant where it needs just one, and names it.
  const openChoice = title === "Baseline" ? "automatic" : "all";
  return h(
    "div.side",
    { key: experimentKey },
    picker(title, experimentKey, options, chosenId ?? "", {
      ...NO_FILTER,
      [variantKey]: null,
      series: null,
    }),
    variants.size > 0 &&
      picker(`${title} variant`, variantKey, [["", openChoice], ...variants], undefined, NO_FILTER),
  );
}

/**
 * @param {Api["Experiment"] | Api["Report"]} experiment
 * @returns {import("../ui/controls.js").Option}
 */
function experimentOption({ id, name, labels, submitted_at: submittedAt }) {
  const firstLabels = Object.values(labels).slice(0, 2);
  return [id, [`#${id} ${name}`, ...firstLabels, dateTime(submittedAt)].join(" · ")];
}

/**
 * Lists the metrics that all chosen sides have measured. It is undefined until their reports are here.
 * @param {(number | undefined)[]} sideIds
 */
function sharedMetrics(sideIds) {
  const chosenIds = sideIds.filter(Boolean);
  const reports = withoutMissing(chosenIds.map(loadedReport));
  if (reports.length < chosenIds.length) return undefined;
  const metrics = reports.flatMap(({ kernels }) => kernels.flatMap((kernel) => kernel.metrics));
  const isShared = (/** @type {string} */ name) =>
    reports.every(({ points }) => points.some((point) => name in point.metrics));
  return [...new Set(metrics.map(({ name }) => name))].filter(isShared);
}

/**
 * Draws the controls for the metric, the gate and the search.
 * @param {string[]} metricNames
 * @param {string | undefined} metric
 */
function otherControls(metricNames, metric) {
  return [
    picker("Metric", "metric", [["", "primary"], ...metricNames], metric ?? "", NO_FILTER),
    textControl("Fail if slower by", "fail_if_slower", "such as 5%"),
    route().query.fail_if_slower &&
      picker("If inconclusive", "on_inconclusive", [["", "pass"], "fail"]),
    textControl("Search the lists", "search", "name or label"),
  ];
}

/**
 * @param {string} label
 * @param {string} queryKey
 * @param {string} placeholder
 */
function textControl(label, queryKey, placeholder) {
  const value = route().query[queryKey] ?? "";
  const onchange = (/** @type {Event} */ event) =>
    pushQuery({ [queryKey]: controlValue(event).trim() });
  return h(
    "label.control",
    h("span", label),
    h("input", { size: 12, placeholder, value, onchange }),
  );
}

/** @param {Api["CompareReport"]} report */
function comparisonResult({ id, answer, gate, failures, comparisons, contrast }) {
  const isBad = failures.length > 0 || comparisons.some(({ verdict }) => verdict === "slower");
  return [
    answerCard({ isBad }, h("p", prose(answer), " ", gateBadge(gate))),
    comparisonCards(id, comparisons, contrast),
  ];
}
