// One experiment: its answer first, and then a tab for each way to look at it.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { href, links } from "../../core/router.js";
import { count, dateTime } from "../../model/format.js";
import { hasEnded } from "../../model/results.js";
import { badge, gateBadge, labelChips } from "../../ui/badges.js";
import { prose } from "../../ui/feedback.js";
import { pageHeader, section } from "../../ui/layout.js";
import { comparisonCards } from "../comparisons.js";
import { actions } from "./actions.js";
import { hostsTab } from "./hosts.js";
import { progress, retryBadge } from "./progress.js";
import { launchesTab, setupTab } from "./records.js";
import { resultsTab } from "./results.js";
import { scalingTab } from "./scaling.js";

/**
 * The first that applies is the default.
 * @type {Record<string, {title: string, draw: (report: Api["Report"]) => Child, applies?: (report: Api["Report"]) => boolean}>}
 */
const TABS = {
  hosts: {
    title: "Hosts",
    draw: hostsTab,
    applies: ({ sweeps }) => sweeps.some(({ each }) => each),
  },
  results: { title: "Results", draw: resultsTab },
  comparison: {
    title: "Comparison",
    draw: ({ id, comparisons, contrast }) => comparisonCards(id, comparisons, contrast),
    applies: (report) => report.compare != null,
  },
  scaling: {
    title: "Scaling",
    draw: scalingTab,
    applies: ({ sweeps }) => sweeps.some(({ scaling }) => scaling),
  },
  launches: { title: "Launches", draw: launchesTab },
  setup: { title: "Set-up", draw: setupTab },
};

/** A report is fetched seldom while it fills in, but its last state is never waited for. @param {number} id */
export function experimentAndReport(id) {
  const experiment = resource("/experiments/{id}", { id });
  const report = resource("/experiments/{id}/report", { id });
  const isBehind =
    experiment.data && report.data && hasEnded(experiment.data) && !hasEnded(report.data);
  if (isBehind && !report.isLoading && !report.problem) {
    report.hurry();
  }
  return { experiment, report };
}

/** @param {number} id @param {string} [tab] */
export function experimentView(id, tab) {
  const resources = experimentAndReport(id);
  const experiment = resources.experiment.need();
  const body = () => {
    const report = resources.report.need();
    const tabs = Object.entries(TABS).filter(([, { applies }]) => applies?.(report) ?? true);
    const [shown, { draw }] = tabs.find(([name]) => name === tab) ?? tabs[0];
    const link = (/** @type {typeof tabs[0]} */ [name, { title }]) =>
      h(
        "a",
        {
          href: href(`/experiments/${id}/${name}`),
          "aria-current": name === shown ? "page" : null,
        },
        title,
      );
    return [
      answer(experiment, report),
      h("nav.tabs.underlined", { "aria-label": "Views of the experiment" }, tabs.map(link)),
      section(() => draw(report), shown),
    ];
  };
  return [header(experiment), section(body)];
}

/** @param {Api["Experiment"]} experiment */
function header(experiment) {
  const { id, name, state, gate, labels, parent, track, points, progress: own } = experiment;
  return pageHeader(name, {
    trail: [["Experiments", "#/"]],
    beside: [badge(state), gateBadge(gate), hasEnded(experiment) && retryBadge(own.retries)],
    below: [
      h(
        "span.dotted",
        h("span", `#${id}`),
        h("span", dateTime(experiment.submitted_at)),
        h("span", count(points, "point")),
        h("span", count(own.passed + own.failed, "launch", "launches")),
        track && h("a", { href: href("/series", { track }) }, `track ${track}`),
        experiment.origin === "import" && h("span", "imported"),
        parent && h("a", { href: links.experiment(parent) }, `repeats #${parent}`),
      ),
      labelChips(labels, (label) => href("/", { label })),
    ],
    actions: actions(experiment),
  });
}

/** @param {Api["Experiment"]} experiment @param {Api["Report"]} report */
function answer(experiment, report) {
  const isBad = report.gate === "failed" || report.points.some(({ state }) => state === "failed");
  return h(
    `section.card.answer${isBad ? ".bad" : ""}`,
    { "aria-label": "Answer" },
    h("p", prose(report.answer)),
    !hasEnded(experiment) && progress(experiment),
    report.notes.map((note) => h("div.muted", prose(note))),
  );
}
