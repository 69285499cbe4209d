// One series: its chart, its changes and its observations, which the page calls runs.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { session } from "../../core/session.js";
import {
  count,
  dateTime,
  interval,
  MISSING,
  quantity,
  threeFigures,
  times,
} from "../../model/format.js";
import { whatIsLeft, withoutMinorChanges } from "../../model/history.js";
import {
  changeText,
  countedValue,
  observationsAround,
  quantile,
  withoutMissing,
} from "../../model/results.js";
import { badge, labelChips } from "../../ui/badges.js";
import { button, linkButton } from "../../ui/buttons.js";
import { chosenNumber } from "../../ui/controls.js";
import { answerCard, card, pageHeader } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { longTable, table } from "../../ui/table.js";
import { failureAnswer } from "../alerts/failing.js";
import { chartWithControls, withChosenChanges } from "./chart.js";
import { standingText } from "./entries.js";
import { askExclusion, restoreToHistories } from "./exclusions.js";
import { notesCard } from "./notes.js";

/** @param {number} id */
export function seriesView(id) {
  const { by } = route().query;
  const history = resource("/series/{id}", { id, by, limit: chosenNumber("limit") }).need();
  const { label, metric, machine, track, alert } = history.series;
  const shown = withChosenChanges(history);
  return [
    pageHeader(label, {
      trail: [["History", "#/series"]],
      below: h(
        "span.dotted",
        h("span", metric),
        h("span", `machine ${machine}`),
        h("span", `track ${track}`),
      ),
      actions: alert && linkButton("Open the alert", links.alert(alert), { icon: "warning" }),
    }),
    failureAnswer(history) ?? levelAnswer(history),
    h("section.card", { "aria-label": "Chart" }, chartWithControls(history)),
    shown.changes.length > 0 && card("Changes", changeTable(shown)),
    notesCard(history.notes, machine),
    card("Runs", observationTable(history)),
  ];
}

/**
 * Gives the most important change that still stands, and the level since the last change. If
 * nothing counts since then, it draws nothing.
 * @param {Api["History"]} history
 */
function levelAnswer(history) {
  const { series, observations, changes } = withoutMinorChanges(history);
  const sinceLastChange = observations.slice(changes.at(-1)?.index ?? 0);
  const values = withoutMissing(sinceLastChange.map(countedValue));
  if (values.length === 0) return null;
  const median = quantity(quantile(values, 0.5), series.unit);
  const level = `${median} over ${count(values.length, "run")}`;
  const { headline } = series;
  if (!headline) {
    const finding =
      history.changes.length > 0 ? "No change of 2% or more stands." : "No change was found.";
    return answerCard({ isBad: false }, h("p", `${finding} It stands at ${level}.`));
  }
  const look = { isBad: headline.change.direction === "slower" };
  const size = changeText(headline.change);
  const start = `It got ${size} on ${dateTime(headline.at)}`;
  if (sinceLastChange[0].experiment === headline.experiment) {
    return answerCard(look, h("p", `${start}, and has stood at ${level} since.`));
  }
  const left = changeText(whatIsLeft(headline.change, headline));
  const fate = left === size ? "and that still stands" : `and is still ${left}`;
  return answerCard(
    look,
    h("p", `${start}, ${fate}.`),
    h("div.muted", `It now stands at ${level}.`),
  );
}

/**
 * Draws a series' changes, the newest first.
 * @param {Api["History"]} history
 */
function changeTable(history) {
  const { unit } = history.series;
  const firstSeenCell = (/** @type {Api["Change"]} */ change) => {
    const { after } = observationsAround(history, change);
    return h("div.row.tight", dateTime(after.at), labelChips(after.labels), commitSubject(after));
  };
  const compareCell = (/** @type {Api["Change"]} */ change) => {
    const { after } = observationsAround(history, change);
    const { by, limit } = route().query;
    const href = links.levels(history.series.id, after.experiment, { by, limit });
    return linkButton("Before and after", href, { icon: "compare", look: "quiet" });
  };
  return table(
    "Changes",
    [
      { title: "First seen", cell: firstSeenCell },
      { title: "Change", cell: (change) => badge(change.direction, changeText(change)) },
      { title: "Before", look: "number", cell: ({ before }) => quantity(before, unit) },
      { title: "After", look: "number", cell: ({ after }) => quantity(after, unit) },
      { title: "Ratio", look: "number", cell: ({ ratio }) => (ratio ? times(ratio) : MISSING) },
      {
        title: "95% interval",
        look: "number",
        cell: (change) => h("span.muted", interval(change, threeFigures)),
      },
      {
        title: "Since then",
        cell: (change) => standingText(change, history.standings[history.changes.indexOf(change)]),
      },
      { title: "Actions", look: "end", cell: compareCell },
    ],
    history.changes.toReversed(),
  );
}

/**
 * Draws a series' observations, the newest first.
 * @param {Api["History"]} history
 */
function observationTable({ series, observations }) {
  // Along a label, one row may stand for several observations, so it cannot be excluded.
  const mayExclude = session.mayWrite && !route().query.by;
  return longTable(
    "Runs",
    [
      { title: "Date", cell: ({ at }) => dateTime(at), sort: ({ at }) => Date.parse(at) },
      {
        title: "Experiment",
        cell: ({ experiment }) => h("a", { href: links.experiment(experiment) }, `#${experiment}`),
      },
      {
        title: "Median",
        look: "number",
        cell: ({ value }) => h("strong", quantity(value, series.unit)),
        sort: ({ value }) => value,
      },
      { title: "Remarks", look: "wide", cell: remarksCell },
      mayExclude && {
        title: "Actions",
        look: "end",
        cell: (observation) => excludeOrRestoreButton(observation, series.id),
      },
    ],
    observations.toReversed(),
  );
}

/** @param {Api["Observation"]} observation */
function commitSubject({ commit }) {
  if (!commit?.url) return commit && h("span", commit.subject);
  return h(
    "a",
    { href: commit.url, target: "_blank", rel: "noreferrer" },
    commit.subject || "commit",
  );
}

/** @param {Api["Observation"]} observation */
function remarksCell(observation) {
  const changedProvenance = observation.marks.map(({ name }) => name);
  const reasons = withoutMissing([observation.failure, observation.excluded]);
  return [
    h(
      "div.row.tight",
      labelChips(observation.labels),
      commitSubject(observation),
      observation.value == null && badge("failed"),
      observation.required?.verdict === "missed" && badge("missed", "missed its requirement"),
      observation.excluded != null && badge("cancelled", "excluded"),
      observation.imported && h("span.muted", "imported"),
      changedProvenance.length > 0 && badge("warning", `changed: ${changedProvenance.join(", ")}`),
    ),
    reasons.map((reason) => h("small.reason", prose(reason))),
  ];
}

/**
 * @param {Api["Observation"]} observation
 * @param {number} seriesId
 */
function excludeOrRestoreButton({ experiment, excluded }, seriesId) {
  return excluded == null
    ? button("Exclude", () => askExclusion(experiment, seriesId), { look: "quiet" })
    : button("Restore", () => restoreToHistories(experiment, seriesId), { look: "quiet" });
}
