// One experiment: its answer first, and then a tab for each way to look at it.

import { h } from "../../core/dom.js";
import { href, links, route } from "../../core/router.js";
import { snapshot } from "../../core/snapshot.js";
import { count, dateTime } from "../../model/format.js";
import { hasEnded } from "../../model/results.js";
import { labelChips, outcomeBadges, retryBadge } from "../../ui/badges.js";
import { answerCard, pageHeader, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { comparisonCards } from "../comparisons.js";
import { exclusionNotice } from "../history/exclusions.js";
import { experimentActions } from "./actions.js";
import { bestCards } from "./best.js";
import { bisectionTab } from "./bisection.js";
import { sweepsWithPoints } from "./choices.js";
import { hostsTab } from "./hosts.js";
import { launchesTab } from "./launches.js";
import { originFacts } from "./origin.js";
import { progressBar } from "./progress.js";
import { requirementsTab, startingSetTab } from "./requirements.js";
import { experimentAndReport } from "./resources.js";
import { pointsTab, resultsOfEverySweep, resultsTab } from "./results.js";
import { scalingTab } from "./scaling.js";
import { setupTab } from "./setup.js";

/**
 * @typedef {object} Tab
 * @property {string} name Its part of the address.
 * @property {string} title
 * @property {(report: Api["Report"]) => Child} draw
 * @property {(report: Api["Report"]) => boolean} [appliesTo] Without this, it always applies.
 * @property {(report: Api["Report"]) => Child} [drawWhole] Replaces `draw` on the first page of an
 *   HTML report.
 * @property {boolean} [isDetail] Keeps it off the first page of an HTML report.
 */

/**
 * The first tab that applies to a report is its default.
 * @type {Tab[]}
 */
const TABS = [
  {
    name: "bisection",
    title: "Bisection",
    draw: bisectionTab,
    appliesTo: (report) => report.bisection != null,
  },
  {
    name: "requirements",
    title: "Requirements",
    draw: requirementsTab,
    appliesTo: (report) => report.requirements.length > 0,
  },
  {
    name: "hosts",
    title: "Hosts",
    draw: hostsTab,
    appliesTo: (report) => hasSweep(report, ({ each }) => each),
  },
  {
    name: "results",
    title: "Results",
    draw: (report) => [bestCards(report), resultsTab(report)],
    drawWhole: (report) => [bestCards(report), resultsOfEverySweep(report)],
    appliesTo: (report) => !report.bisection,
  },
  {
    // A bisection's points are the sides of its probes, of which no chart can be made.
    name: "results",
    title: "Points",
    draw: pointsTab,
    appliesTo: (report) => report.bisection != null,
    isDetail: true,
  },
  {
    name: "comparison",
    title: "Comparison",
    draw: ({ id, comparisons, contrast }) => comparisonCards(id, comparisons, contrast),
    appliesTo: (report) => report.compare != null,
  },
  {
    name: "scaling",
    title: "Scaling",
    draw: scalingTab,
    appliesTo: (report) => hasSweep(report, ({ scaling }) => scaling),
  },
  { name: "launches", title: "Launches", draw: launchesTab, isDetail: true },
  { name: "setup", title: "Set-up", draw: setupTab, isDetail: true },
  {
    name: "require",
    title: "New requirements",
    draw: startingSetTab,
    // A button leads here, and the tab shows only while it is open.
    appliesTo: () => route().path.endsWith("/require"),
  },
];

/**
 * @param {number} id
 * @param {string} [tabName]
 */
export function experimentView(id, tabName) {
  return experimentPage(id, (report) => tabsAndContent(report, tabName));
}

/**
 * Draws an experiment with its tabs one below the other, to be read through or printed.
 * @param {number} id
 */
export function experimentFindings(id) {
  return experimentPage(id, (report) => {
    const tabs = tabsFor(report);
    const findings = tabs.filter(({ isDetail }) => !isDetail);
    const drawTab = (/** @type {Tab} */ { name, title, draw, drawWhole = draw }) => [
      findings.length > 1 && h("div.divider", h("h2", title)),
      section(() => drawWhole(report), name),
    ];
    return [tabLinks(report, tabs), findings.map(drawTab)];
  });
}

/**
 * Draws an experiment's header and answer above some content.
 * @param {number} id
 * @param {(report: Api["Report"]) => Child} content
 */
function experimentPage(id, content) {
  const resources = experimentAndReport(id);
  const experiment = resources.experiment.need();
  const body = () => {
    const report = resources.report.need();
    return [experimentAnswer(experiment, report), content(report)];
  };
  return [header(experiment, resources.report.data), exclusionNotice(id), section(body)];
}

/**
 * Draws the links to the tabs that apply, and the content of the chosen one.
 * @param {Api["Report"]} report
 * @param {string | undefined} tabName
 */
function tabsAndContent(report, tabName) {
  const tabs = tabsFor(report);
  const shownTab = tabs.find(({ name }) => name === tabName) ?? tabs[0];
  return [tabLinks(report, tabs, shownTab), section(() => shownTab.draw(report), shownTab.name)];
}

/**
 * Says whether a sweep of some kind was carried out. A bisection follows only one of its points.
 * @param {Api["Report"]} report
 * @param {import("./choices.js").SweepTest} isOfKind
 */
function hasSweep(report, isOfKind) {
  return !report.bisection && sweepsWithPoints(report).some(({ outline }) => isOfKind(outline));
}

/** @param {Api["Report"]} report */
function tabsFor(report) {
  return TABS.filter((tab) => tab.appliesTo?.(report) ?? true);
}

/**
 * @param {Api["Report"]} report
 * @param {Tab[]} tabs
 * @param {Tab} [shownTab]
 */
function tabLinks(report, tabs, shownTab) {
  const anchors = tabs.map((tab) => {
    const tabHref = href(`/experiments/${report.id}/${tab.name}`);
    return h("a", { href: tabHref, "aria-current": tab === shownTab ? "page" : null }, tab.title);
  });
  return h("nav.tabs.underlined", { "aria-label": "Views of the experiment" }, anchors);
}

/**
 * @param {Api["Experiment"]} experiment
 * @param {Api["Report"]} report
 */
function experimentAnswer(experiment, report) {
  // A bisection passes over the commits that fail.
  const hasFailedPoint = report.bisection
    ? report.state === "failed"
    : report.points.some(({ state }) => state === "failed");
  return answerCard(
    { isBad: report.gate === "failed" || hasFailedPoint },
    h("p", prose(report.answer)),
    !hasEnded(experiment) && progressBar(experiment),
    report.notes.map((note) => h("div.muted", prose(note))),
  );
}

/**
 * @param {Api["Experiment"]} experiment
 * @param {Api["Report"] | undefined} report
 */
function header(experiment, report) {
  const { id, name, labels, parent, track, points, progress } = experiment;
  const parentVerb = experiment.origin === "bisection" ? "bisects" : "repeats";
  return pageHeader(name, {
    trail: route().path === "/" ? undefined : [["Experiments", "#/"]],
    beside: [outcomeBadges(experiment), hasEnded(experiment) && retryBadge(progress.retries)],
    below: [
      h(
        "span.dotted",
        h("span", `#${id}`),
        h("span", dateTime(experiment.submitted_at)),
        report && originFacts(report),
        h("span", experiment.origin === "bisection" ? "bisection" : count(points, "point")),
        h("span", count(progress.passed + progress.failed, "launch", "launches")),
        track && trackLink(track),
        experiment.origin === "import" && h("span", "imported"),
        parent && h("a", { href: links.experiment(parent) }, `${parentVerb} #${parent}`),
      ),
      labelChips(labels, (label) => href("/", { label })),
    ],
    actions: !snapshot && experimentActions(experiment),
  });
}

/**
 * Names a track, with a link to its histories unless this is an HTML report, which has none.
 * @param {string} track
 */
function trackLink(track) {
  const text = `track ${track}`;
  return snapshot?.experiments
    ? h("span", text)
    : h("a", { href: href("/series", { track }) }, text);
}
