// The winners of a search for the best setting, with their settings ready to be pasted.

import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { count, interval, quantity, times } from "../../model/format.js";
import { badge } from "../../ui/badges.js";
import { chosenNumber, picker } from "../../ui/controls.js";
import { highlight } from "../../ui/highlight.js";
import { card, codeBlock } from "../../ui/layout.js";
import { longTable } from "../../ui/table.js";

/** The most ties that a row names. The rest are counted. */
const NAMED_TIES = 3;

/** @typedef {Api["BestReport"]} Winner */

/**
 * Draws the winners and their settings, or nothing if the report has no winner.
 * @param {Api["Report"]} report
 */
export function bestCards(report) {
  if (report.best.length === 0) return null;
  const method = h("p.muted", "These figures are from fresh rounds, launched after the search.");
  return [
    card("Best", [longTable("Best", columns(report), report.best), method]),
    settingsCard(report.best),
  ];
}

/**
 * @param {Api["Report"]} report
 * @returns {import("../../ui/table.js").Columns<Winner>}
 */
function columns({ id, best, points }) {
  const labelByKey = new Map(points.map(({ key, label }) => [key, label]));
  const tieLink = (/** @type {string} */ key) =>
    h("div", h("a", { href: links.point(id, key) }, labelByKey.get(key)));
  const tiesCell = (/** @type {Winner} */ { ties, remark }) => [
    ties.length === 0 && h("span.muted", "none"),
    ties.slice(0, NAMED_TIES).map(tieLink),
    ties.length > NAMED_TIES && h("span.muted", `and ${count(ties.length - NAMED_TIES, "other")}`),
    remark && h("small.reason", remark),
  ];
  return [
    best.some(({ problem }) => problem) && { title: "For", cell: ({ problem }) => problem },
    {
      title: "Winner",
      cell: ({ point, label }) => h("a.name", { href: links.point(id, point) }, label),
    },
    { title: "Median", look: "number", cell: medianCell },
    { title: "Gain over the defaults", sort: ({ gain }) => gain?.value, cell: gainCell },
    { title: "Cannot be told from it", cell: tiesCell },
  ];
}

/** @param {Winner} winner */
function medianCell({ median, unit }) {
  const ends = interval(median, (end) => quantity(end, unit));
  return [h("strong", quantity(median.value, unit)), h("div.muted", ends)];
}

/** @param {Winner} winner */
function gainCell({ point, defaults, gain, verdict, reason }) {
  if (point === defaults) return h("span.muted", "these are the defaults");
  if (!gain || !verdict) return h("span.muted", reason);
  return [
    h("div.row.tight", h("strong", times(gain.value)), badge(verdict)),
    h("div.muted", interval(gain, times)),
  ];
}

/** @param {Winner[]} winners At least one. */
function settingsCard(winners) {
  const number = chosenNumber("best") ?? 1;
  const { settings = "", flags } = winners[number - 1] ?? winners[0];
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = winners.map(({ problem }, index) => [String(index + 1), problem]);
  const content = [
    codeBlock("the settings", settings, highlight(settings.trimEnd())),
    flags && h("p.muted", "As flags of mpirun:"),
    flags && codeBlock("the flags of mpirun", flags),
  ];
  const problemPicker = winners.length > 1 && picker("For", "best", options, String(number));
  return card("Winning settings", content, problemPicker);
}
