// What runs now, what waits, and what has run.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { go, href, hrefWith, links, route } from "../core/router.js";
import { session } from "../core/session.js";
import { clip, count, duration, MISSING } from "../model/format.js";
import { badge, gateBadge, labelChips, when } from "../ui/badges.js";
import { button, chosenNumber, linkButton, morePages, picker, searchBox } from "../ui/controls.js";
import { changing, prose } from "../ui/feedback.js";
import { card, empty, pageHeader, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { progress, queueButtons } from "./experiment/progress.js";

const STATES = ["queued", "running", "paused", "passed", "failed", "cancelled"];
const MOST_QUEUED = 100;
const NAME_CHARACTERS = 60;

export function homeView() {
  const { search, state, label } = route().query;
  const filter = { search, state, label, before: chosenNumber("before") };
  const [active, recent] = [
    resource("/experiments", { state: "active", limit: MOST_QUEUED }),
    resource("/experiments", filter),
  ];
  if (!Object.values(filter).some(Boolean) && recent.need().experiments.length === 0) {
    return welcome();
  }
  const reset = { before: null };
  const filters = h(
    "div.controls",
    searchBox("Name, kernel or label", reset),
    picker("State", "state", [["", "any"], ...STATES], undefined, reset),
    label && linkButton(label, hrefWith({ ...reset, label: null }), { icon: "cross" }),
  );
  return [
    pageHeader("Experiments"),
    underWay(active.need()),
    card("Recent", [filters, section(() => recentTable(recent.need()))]),
  ];
}

/** @param {Api["ExperimentPage"]} page */
function underWay({ experiments, next }) {
  const inTurn = experiments.toSorted((a, b) => b.priority - a.priority || a.id - b.id);
  const { running = [], waiting = [] } = Object.groupBy(inTurn, ({ state }) =>
    state === "running" ? "running" : "waiting",
  );
  const more =
    next && h("p.muted", `These are the newest ${MOST_QUEUED}. Filter by state for the rest.`);
  return [
    running.length > 0 && card("Running now", running.map(activeRow)),
    waiting.length > 0 && card("Queue", [waiting.map(activeRow), more]),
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
      name(experiment),
      badge(state),
      priority !== 0 && h("span.chip", `priority ${priority}`),
    ),
    session.mayWrite && h("div.actions", queueButtons(experiment, "quiet")),
    progress(experiment),
  );
}

/** @param {Api["Experiment"]} experiment */
function name({ id, name }) {
  return h(
    "a.name",
    { href: links.experiment(id) },
    clip(name, NAME_CHARACTERS),
    " ",
    h("span.muted", `#${id}`),
  );
}

/** @param {Api["ExperimentPage"]} page */
function recentTable({ experiments, next }) {
  if (experiments.length === 0) {
    return empty(
      "No experiment matches.",
      "Try fewer words.",
      linkButton("Clear the filters", "#/"),
    );
  }
  const rows = table(
    "Recent experiments",
    [
      {
        title: "Experiment",
        look: "wide",
        cell: (row) =>
          h(
            "div.row",
            name(row),
            row.origin !== "user" && h("span.muted", row.origin),
            labelChips(row.labels, (label) => hrefWith({ label, before: null })),
          ),
      },
      { title: "State", cell: (row) => h("div.row.tight", badge(row.state), gateBadge(row.gate)) },
      {
        title: "Kernels",
        cell: ({ kernels }) =>
          kernels.length > 2 ? count(kernels.length, "kernel") : kernels.join(", "),
      },
      { title: "Points", look: "number", cell: (row) => row.points.toLocaleString("en") },
      { title: "Took", look: "number", cell: took },
      { title: "Submitted", look: "number", cell: (row) => when(row.submitted_at) },
    ],
    experiments,
  );
  return [rows, morePages("before", next)];
}

/** @param {Api["Experiment"]} experiment */
function took({ started_at: start, finished_at: end, origin }) {
  if (!start || !end || origin === "import") return MISSING;
  return duration((Date.parse(end) - Date.parse(start)) / 1000);
}

function welcome() {
  const advice = session.mayWrite
    ? "Run a ready-made experiment with one click, write your own, or use `ranksweep run FILE`."
    : "Nothing has run yet. Experiments show here as soon as someone submits them.";
  return [
    h(
      "div.welcome",
      pageHeader("Which is faster, and when did it get slower?"),
      h("p.muted", prose(advice)),
    ),
    session.mayWrite && h("div.cards", resource("/templates").need().map(templateCard)),
  ];
}

/** @param {Api["Template"]} template @param {number} index */
function templateCard({ name, title, source }, index) {
  const run = async () => {
    const { id } = await changing(call("post", "/experiments", {}, source));
    go(links.experiment(id));
  };
  return h(
    "section.card.template",
    h("h2", name),
    h("p.muted", title),
    h(
      "div.actions",
      button("Run", run, {
        icon: "play",
        look: index === 0 ? "primary" : undefined,
        label: `Run ${name}`,
      }),
      linkButton("Edit first", href("/compose", { template: name }), { look: "quiet" }),
    ),
  );
}
