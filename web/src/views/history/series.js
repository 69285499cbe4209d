// One series: its chart, its changes and its runs.

import { chart } from "../../charts/chart.js";
import { changeText, historyFigure } from "../../charts/history.js";
import { wantsLog } from "../../charts/style.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { session } from "../../core/session.js";
import { count, dateTime, figure, interval, MISSING, quantity, times } from "../../model/format.js";
import { counted, present, quantile, sidesOf } from "../../model/results.js";
import { badge, labelChips } from "../../ui/badges.js";
import { button, chosenNumber, linkButton, picker, switcher } from "../../ui/controls.js";
import { prose } from "../../ui/feedback.js";
import { card, empty, pageHeader } from "../../ui/layout.js";
import { longTable, table } from "../../ui/table.js";
import { askExclusion, notesCard, restore } from "./corrections.js";

const USUAL_RUNS = 500;
const RUN_CHOICES = [50, USUAL_RUNS, 5000];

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
    answer(history),
    h("section.card", { "aria-label": "Chart" }, controls(history), historyChart(history)),
    history.changes.length > 0 && card("Changes", changeTable(history)),
    notesCard(history.notes, machine),
    card("Runs", runTable(history)),
  ];
}

/** @param {Api["History"]} history */
function answer({ series, observations: runs, changes }) {
  const last = changes.at(-1);
  const values = present(runs.slice(last?.index).map(counted));
  if (values.length === 0) return null;
  const level = `${quantity(quantile(values, 0.5), series.unit)} over ${count(values.length, "run")}`;
  const text = last
    ? `It got ${changeText(last)} on ${dateTime(runs[last.index].at)}, and has stood at ${level} since.`
    : `No change was found. It stands at ${level}.`;
  return h(
    `section.card.answer${last?.direction === "slower" ? ".bad" : ""}`,
    { "aria-label": "Answer" },
    h("p", text),
  );
}

/** @param {Api["History"]} history */
function scaleOf({ observations }) {
  const values = present(observations.map((run) => run.value));
  return route().query.scale ?? (wantsLog(values) ? "log" : "fitted");
}

/** @param {Api["History"]} history */
function controls(history) {
  const { by, limit } = route().query;
  const labels = new Set(
    present([by, ...history.observations.flatMap((run) => Object.keys(run.labels))]),
  );
  return h(
    "div.controls",
    picker("Along", "by", [["", "time"], ...labels]),
    switcher("Latest runs", "limit", RUN_CHOICES.map(String), limit ?? String(USUAL_RUNS)),
    switcher("Scale", "scale", ["fitted", ["zero", "from zero"], "log"], scaleOf(history)),
  );
}

/** @param {Api["History"]} history @param {number} [alerted] The experiment that an alert starts with. */
export function historyChart(history, alerted) {
  const { series, observations } = history;
  if (observations.every((run) => run.value == null)) {
    return empty("No run has a value.", "The runs of this series failed, or lack this label.");
  }
  const scale = scaleOf(history);
  const shown = {
    by: route().query.by,
    isLog: scale === "log",
    isFromZero: scale === "zero",
    alerted,
  };
  const caption =
    "A click on a run opens its experiment, and one on a change compares before and after.";
  return chart(
    `${series.label}: history of ${series.metric}`,
    (canvas) => historyFigure(canvas, history, shown),
    caption,
  );
}

/** @param {Api["History"]} history */
function changeTable(history) {
  const { unit, metric } = history.series;
  const rows = history.changes.toReversed().map((found) => {
    const [previous, first] = sidesOf(history, found);
    return { ...found, previous, first };
  });
  return table(
    "Changes",
    [
      {
        title: "First seen",
        cell: ({ first }) => h("div.row.tight", dateTime(first.at), labelChips(first.labels)),
      },
      { title: "Change", cell: (row) => badge(row.direction, changeText(row)) },
      { title: "Before", look: "number", cell: (row) => quantity(row.before, unit) },
      { title: "After", look: "number", cell: (row) => quantity(row.after, unit) },
      { title: "Ratio", look: "number", cell: ({ ratio }) => (ratio ? times(ratio) : MISSING) },
      {
        title: "95% interval",
        look: "number",
        cell: (row) => h("span.muted", interval(row, figure)),
      },
      {
        title: "Actions",
        look: "end",
        cell: ({ previous, first }) =>
          linkButton(
            "Before and after",
            links.compare(previous.experiment, first.experiment, { metric }),
            { icon: "compare", look: "quiet" },
          ),
      },
    ],
    rows,
  );
}

/** @param {Api["History"]} history */
function runTable({ series, observations }) {
  const remarks = (/** @type {Api["Observation"]} */ run) => [
    h(
      "div.row.tight",
      labelChips(run.labels),
      run.value == null && badge("failed"),
      run.excluded != null && badge("cancelled", "excluded"),
      run.imported && h("span.muted", "imported"),
      run.marks.length > 0 &&
        badge("warning", `changed: ${run.marks.map(({ name }) => name).join(", ")}`),
    ),
    present([run.failure, run.excluded]).map((reason) => h("small.reason", prose(reason))),
  ];
  const correct = (/** @type {Api["Observation"]} */ { experiment, excluded }) =>
    excluded == null
      ? button("Exclude", () => askExclusion(experiment, series.id), { look: "quiet" })
      : button("Restore", () => restore(experiment, series.id), { look: "quiet" });
  return longTable(
    "Runs",
    [
      { title: "Date", cell: (run) => dateTime(run.at), sort: (run) => Date.parse(run.at) },
      {
        title: "Experiment",
        cell: ({ experiment }) => h("a", { href: links.experiment(experiment) }, `#${experiment}`),
      },
      {
        title: "Median",
        look: "number",
        cell: (run) => h("strong", quantity(run.value, series.unit)),
        sort: (run) => run.value,
      },
      { title: "Remarks", look: "wide", cell: remarks },
      // Along a label, a row may stand for several runs.
      session.mayWrite && !route().query.by && { title: "Actions", look: "end", cell: correct },
    ],
    observations.toReversed(),
  );
}
