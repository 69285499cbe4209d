// What was run, as it was recorded: the launches, the experiment's text and the provenance.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { duration, MISSING, quantity } from "../../model/format.js";
import { badge, when } from "../../ui/badges.js";
import { chosenNumber, morePages, switcher } from "../../ui/controls.js";
import { prose } from "../../ui/feedback.js";
import { highlight } from "../../ui/highlight.js";
import { card, codeBlock, empty, facts, section } from "../../ui/layout.js";
import { table } from "../../ui/table.js";
import { retryBadge } from "./progress.js";

/** @type {Api["State"][]} */
const STATES = ["passed", "failed", "running", "queued", "cancelled"];

/** @param {Api["Report"]} report */
export function launchesTab(report) {
  const state = STATES.find((own) => own === route().query.state);
  const page = resource("/experiments/{id}/launches", {
    id: report.id,
    state,
    after: chosenNumber("after"),
  });
  const choices = h(
    "div.controls",
    switcher("State", "state", [["", "all"], ...STATES], state ?? "", { after: null }),
  );
  return h(
    "section.card",
    { "aria-label": "Launches" },
    choices,
    section(() => launchTable(report, page.need())),
  );
}

/** @param {Api["Report"]} report @param {Api["LaunchPage"]} page */
function launchTable(report, { launches, next }) {
  if (launches.length === 0) return empty("No launch is in this state.", "Choose another.");
  const points = new Map(report.points.map((point) => [point.key, point]));
  const result = (/** @type {Api["Launch"]} */ launch) => {
    const { primary_metric: name = "", metrics = {} } = points.get(launch.point) ?? {};
    return quantity(launch.values[name], metrics[name]?.unit);
  };
  const rows = table(
    "Launches",
    [
      {
        title: "Point",
        cell: ({ id, point }) =>
          h(
            "a.name",
            { href: links.point(report.id, point, { launch: id }) },
            points.get(point)?.label,
          ),
      },
      { title: "Round", look: "number", cell: ({ round }) => round + 1 },
      { title: "Result", look: "number", cell: result },
      { title: "Took", look: "number", cell: ({ wall }) => (wall ? duration(wall) : MISSING) },
      {
        title: "Started",
        look: "number",
        cell: ({ started_at: start }) => (start ? when(start) : MISSING),
      },
      {
        title: "State",
        cell: ({ state, retries, error }) => [
          h("div.row.tight", badge(state), retryBadge(retries)),
          error && h("small.reason", prose(error)),
        ],
      },
    ],
    launches,
  );
  return [rows, morePages("after", next)];
}

/** @param {Api["Report"]} report */
export function setupTab({ id, provenances }) {
  const source = resource("/experiments/{id}/source", { id }).need();
  const names = new Set(provenances.flatMap(Object.keys));
  const values = (/** @type {string} */ name) =>
    [...new Set(provenances.map((own) => own[name] ?? MISSING))].map((value) => h("div", value));
  return h(
    "div.columns",
    card("As submitted", codeBlock("the experiment", source, highlight(source))),
    card(
      "Provenance",
      names.size > 0
        ? facts([...names].map((name) => [name, values(name)]))
        : empty("Nothing is recorded.", "Each launch records where and how it ran."),
    ),
  );
}
