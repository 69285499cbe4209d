// The launches tab: an experiment's launches, filtered by their state.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { tableLabel } from "../../model/axes.js";
import { count, duration, MISSING, quantity } from "../../model/format.js";
import { badge, retryBadge, timeAgo } from "../../ui/badges.js";
import { chosenNumber, morePages, switcher } from "../../ui/controls.js";
import { emptyState, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { table } from "../../ui/table.js";

/** @type {Api["State"][]} */
const STATES = ["passed", "failed", "running", "queued", "cancelled"];

/** @typedef {Api["Launch"]} Launch */

/** @param {Api["Report"]} report */
export function launchesTab(report) {
  const chosenState = STATES.find((state) => state === route().query.state);
  const page = resource("/experiments/{id}/launches", {
    id: report.id,
    state: chosenState,
    after: chosenNumber("after"),
  });
  const stateSwitcher = switcher("State", "state", [["", "all"], ...STATES], chosenState ?? "", {
    after: null,
  });
  return h(
    "section.card",
    { "aria-label": "Launches" },
    h("div.controls", stateSwitcher),
    section(() => launchTable(report, page.need())),
  );
}

/**
 * @param {Api["Report"]} report
 * @param {Api["LaunchPage"]} page
 */
function launchTable(report, { launches, next }) {
  if (launches.length === 0) {
    return emptyState("No launch is in this state.", "Choose another state.");
  }
  const pointsByKey = new Map(report.points.map((point) => [point.key, point]));
  const rowsByTable = Map.groupBy(report.points, (point) => point.row_of);
  const pointCell = (/** @type {Launch} */ launch) => {
    const rows = rowsByTable.get(launch.point);
    const point = rows
      ? (rows.find(({ error }) => error) ?? rows[0])
      : pointsByKey.get(launch.point);
    const href = links.point(report.id, point?.key ?? launch.point, { launch: launch.id });
    return h("a.name", { href }, rows ? tableLabel(rows) : point?.label);
  };
  /** @type {import("../../ui/table.js").Columns<Launch>} */
  const columns = [
    { title: "Point", look: "wide", cell: pointCell },
    { title: "Round", look: "number", cell: ({ round }) => round + 1 },
    {
      title: "Result",
      look: "number",
      cell: (launch) => primaryValueText(launch, pointsByKey.get(launch.point)),
    },
    { title: "Took", look: "number", cell: ({ wall }) => (wall ? duration(wall) : MISSING) },
    {
      title: "Started",
      look: "number",
      cell: ({ started_at: startedAt }) => (startedAt ? timeAgo(startedAt) : MISSING),
    },
    { title: "State", cell: stateCell },
  ];
  return [table("Launches", columns, launches), morePages("after", next)];
}

/**
 * Writes what a launch measured of its point's primary metric, or how many rows it measured.
 * @param {Launch} launch
 * @param {Api["PointReport"] | undefined} point
 */
function primaryValueText(launch, point) {
  if (launch.passed_rows != null) return count(launch.passed_rows, "row");
  if (!point) return MISSING;
  const metricName = point.primary_metric;
  return quantity(launch.values[metricName], point.metrics[metricName]?.unit);
}

/** @param {Launch} launch */
function stateCell({ state, retries, error, failed_rows: failedRows }) {
  const rowsBadge = failedRows ? badge("failed", `${count(failedRows, "row")} failed`) : null;
  return [
    h("div.row.tight", badge(state), rowsBadge, retryBadge(retries)),
    error && h("small.reason", prose(error)),
  ];
}
