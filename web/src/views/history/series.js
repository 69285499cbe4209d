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
import { historyChart, historyControls } from "./chart.js";
import { askExclusion, restoreToHistories } from "./exclusions.js";
import { notesCard } from "./notes.js";

/** @param {number} id */
export function seriesView(id) {
  const { by } = route().query;
  const history = resource("/series/{id}", { id, by, limit: chosenNumber("limit") }).need();
  const { label, metric, machine, track, alert } = history.series;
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
    levelAnswer(history),
    h("section.card", { "aria-label": "Chart" }, historyControls(history), historyChart(history)),
    history.changes.length > 0 && card("Changes", changeTable(history)),
    notesCard(history.notes, machine),
    card("Runs", observationTable(history)),
  ];
}

/**
 * Says where the series stands since its last change. If nothing counts since then, it draws
 * nothing.
 * @param {Api["History"]} history
 */
function levelAnswer({ series, observations, changes }) {
  const lastChange = changes.at(-1);
  const sinceLastChange = observations.slice(lastChange?.index ?? 0);
  const values = withoutMissing(sinceLastChange.map(countedValue));
  if (values.length === 0) return null;
  const median = quantity(quantile(values, 0.5), series.unit);
  const level = `${median} over ${count(values.length, "run")}`;
  if (!lastChange) {
    return answerCard({ isBad: false }, h("p", `No change was found. It stands at ${level}.`));
  }
  const changedAt = dateTime(sinceLastChange[0].at);
  const text = `It got ${changeText(lastChange)} on ${changedAt}, and has stood at ${level} since.`;
  return answerCard({ isBad: lastChange.direction === "slower" }, h("p", text));
}

/**
 * Draws a series' changes, the newest first.
 * @param {Api["History"]} history
 */
function changeTable(history) {
  const { unit } = history.series;
  const firstSeenCell = (/** @type {Api["Change"]} */ change) => {
    const { after } = observationsAround(history, change);
    return h("div.row.tight", dateTime(after.at), labelChips(after.labels));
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
function remarksCell(observation) {
  const changedProvenance = observation.marks.map(({ name }) => name);
  const reasons = withoutMissing([observation.failure, observation.excluded]);
  return [
    h(
      "div.row.tight",
      labelChips(observation.labels),
      observation.value == null && badge("failed"),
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
