// What runs now, what waits, and what has run.

import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { hrefWith, links, route } from "../core/router.js";
import { session } from "../core/session.js";
import { clip, count, duration, MISSING, shortHash } from "../model/format.js";
import { badge, labelChips, outcomeBadges, timeAgo } from "../ui/badges.js";
import { linkButton } from "../ui/buttons.js";
import { chosenNumber, morePages, picker, searchBox } from "../ui/controls.js";
import { card, emptyState, pageHeader, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { progressBar, queueButtons } from "./experiment/progress.js";
import { welcomeView } from "./welcome.js";

const STATES = ["queued", "running", "paused", "passed", "failed", "cancelled"];
const MOST_QUEUED = 100;
const NAME_CHARACTERS = 60;

/** A new filter starts again from the first page. */
const FIRST_PAGE = { before: null };

export function homeView() {
  const { search, state, label } = route().query;
  const filter = { search, state, label, before: chosenNumber("before") };
  const activePage = resource("/experiments", { state: "active", limit: MOST_QUEUED });
  const recentPage = resource("/experiments", filter);
  const isFiltered = Object.values(filter).some(Boolean);
  if (!isFiltered && recentPage.need().experiments.length === 0) return welcomeView();

  const filterControls = h(
    "div.controls",
    searchBox("Name, kernel, label or #id", FIRST_PAGE),
    picker("State", "state", [["", "any"], ...STATES], undefined, FIRST_PAGE),
    label && linkButton(label, hrefWith({ ...FIRST_PAGE, label: null }), { icon: "cross" }),
  );
  return [
    pageHeader("Experiments"),
    activeCards(activePage.need()),
    card("Recent", [filterControls, section(() => recentTable(recentPage.need()))]),
  ];
}

/**
 * Draws the running experiments, and the waiting ones in the order in which they will run.
 * @param {Api["ExperimentPage"]} page
 */
function activeCards({ experiments, next }) {
  const inQueueOrder = experiments.toSorted((a, b) => b.priority - a.priority || a.id - b.id);
  const running = inQueueOrder.filter(({ state }) => state === "running");
  const waiting = inQueueOrder.filter(({ state }) => state !== "running");
  const overflowNote =
    next && h("p.muted", `These are the newest ${MOST_QUEUED}. Filter by state for the rest.`);
  return [
    running.length > 0 && card("Running now", running.map(activeRow)),
    waiting.length > 0 && card("Queue", [waiting.map(activeRow), overflowNote]),
  ];
}

/** @param {Api["Experiment"]} experiment */
function activeRow(experiment) {
  const { id, state, priority } = experiment;
  return h(
    "div.active",
    { key: id },
    h(
      "div.row",
      experimentLink(experiment),
      badge(state),
      priority !== 0 && h("span.chip", `priority ${priority}`),
    ),
    session.mayWrite && h("div.actions", queueButtons(experiment, "quiet")),
    progressBar(experiment),
  );
}

/** @param {Api["Experiment"]} experiment */
function experimentLink({ id, name }) {
  const shortName = clip(name, NAME_CHARACTERS);
  return h("a.name", { href: links.experiment(id) }, shortName, " ", h("span.muted", `#${id}`));
}

/** @param {Api["ExperimentPage"]} page */
function recentTable({ experiments, next }) {
  if (experiments.length === 0) {
    const clearButton = linkButton("Clear the filters", "#/");
    return emptyState("No experiment matches.", "Try fewer words.", clearButton);
  }
  /** @type {import("../ui/table.js").Columns<Api["Experiment"]>} */
  const columns = [
    { title: "Experiment", look: "wide", cell: nameCell },
    {
      title: "State",
      cell: (experiment) => h("div.row.tight", outcomeBadges(experiment)),
    },
    { title: "Kernels", cell: kernelsCell },
    { title: "Points", look: "number", cell: ({ points }) => points.toLocaleString("en") },
    { title: "Took", look: "number", cell: durationCell },
    { title: "Submitted", look: "number", cell: (experiment) => timeAgo(experiment.submitted_at) },
  ];
  return [table("Recent experiments", columns, experiments), morePages("before", next)];
}

/** @param {Api["Experiment"]} experiment */
function nameCell(experiment) {
  return h(
    "div.row",
    experimentLink(experiment),
    experiment.origin !== "user" && h("span.muted", experiment.origin),
    experiment.culprits?.map(({ commit }) => commit && h("code", shortHash(commit))),
    labelChips(experiment.labels, (label) => hrefWith({ label, ...FIRST_PAGE })),
  );
}

/** @param {Api["Experiment"]} experiment */
function kernelsCell({ kernels }) {
  return kernels.length > 2 ? count(kernels.length, "kernel") : kernels.join(", ");
}

/** @param {Api["Experiment"]} experiment */
function durationCell({ started_at: startedAt, finished_at: finishedAt, origin }) {
  if (!startedAt || !finishedAt || origin === "import") return MISSING;
  return duration((Date.parse(finishedAt) - Date.parse(startedAt)) / 1000);
}
