// The tabs for requirements: their verdicts with the worst miss first, and a set to start from.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { href, links, navigate, route } from "../../core/router.js";
import { session } from "../../core/session.js";
import { count, interval, MISSING, quantity } from "../../model/format.js";
import { limitsText, marginText } from "../../model/requirements.js";
import { badge } from "../../ui/badges.js";
import { button } from "../../ui/buttons.js";
import { picker, switcher } from "../../ui/controls.js";
import { highlight } from "../../ui/highlight.js";
import { card, codeBlock, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { longTable } from "../../ui/table.js";

const SLACKS = ["2%", "5%", "10%", "20%", "50%"];
const DEFAULT_SLACK = "10%";

/** @typedef {Api["RequirementReport"]} Requirement */
/** @typedef {import("../../ui/controls.js").Option} Option */

/** @param {Api["Report"]} report */
export function requirementsTab(report) {
  const byVerdict = Map.groupBy(report.requirements, ({ verdict }) => String(verdict));
  const chosenVerdict = route().query.verdict ?? "";
  const rows = byVerdict.get(chosenVerdict) ?? report.requirements;
  /** @type {Option[]} */
  const options = [...byVerdict].map(([verdict, { length }]) => [verdict, `${length} ${verdict}`]);
  const verdictSwitcher =
    byVerdict.size > 1 &&
    switcher("Verdict", "verdict", [["", "all"], ...options], chosenVerdict, { page: null });
  return card("Requirements", longTable("Requirements", columns(report), rows), verdictSwitcher);
}

/**
 * @param {Api["Report"]} report
 * @returns {import("../../ui/table.js").Columns<Requirement>}
 */
function columns({ id, points }) {
  const sweepByPoint = new Map(points.map(({ key, sweep }) => [key, sweep]));
  const chartLink = (/** @type {Requirement} */ { point, metric }) => {
    const sweep = sweepByPoint.get(point ?? "");
    if (sweep === undefined) return metric;
    const chartHref = href(`/experiments/${id}/results`, { sweep: sweep + 1, metric });
    return h("a", { href: chartHref }, metric);
  };
  return [
    {
      title: "Point",
      look: "wide",
      cell: ({ point, label }) => (point ? h("a", { href: links.point(id, point) }, label) : label),
    },
    { title: "Verdict", cell: verdictCell },
    {
      title: "Margin",
      look: "number",
      sort: ({ margin }) => margin,
      cell: (requirement) => marginText(requirement) || MISSING,
    },
    { title: "Metric", sort: ({ metric }) => metric, cell: chartLink },
    { title: "Required", look: "number", cell: (row) => limitsText(row, row.unit) },
    { title: "Median", look: "number", cell: ({ median, unit }) => quantity(median, unit) },
    {
      title: "Interval",
      look: "number",
      cell: (row) => row.low !== row.high && interval(row, (end) => quantity(end, row.unit)),
    },
  ];
}

/** @param {Requirement} requirement */
function verdictCell({ verdict, reason }) {
  return [badge(verdict), reason && h("small.reason", prose(reason))];
}

/** @param {Api["Report"]} report */
export function startingSetTab(report) {
  const { slack = DEFAULT_SLACK, metric } = route().query;
  const metricNames = new Set(report.points.flatMap(({ metrics }) => Object.keys(metrics)));
  const controls = h(
    "div.controls",
    picker("Slack", "slack", [...new Set([...SLACKS, slack])], slack),
    picker("Metric", "metric", [["", "the main ones"], ...metricNames]),
  );
  const content = () => {
    const set = resource("/experiments/{id}/requirements", { id: report.id, slack, metric }).need();
    const { origin } = resource("/experiments/{id}", { id: report.id }).need();
    const advice = `This run meets ${count(set.count, "requirement")} with that much room. Add them to the end of its file.`;
    const toml = set.toml.trimStart();
    return [
      h("p.muted", advice),
      session.mayWrite &&
        origin !== "import" &&
        h(
          "div.row",
          button("Clone with these", () => cloneWith(report.id, set), { icon: "edit" }),
        ),
      codeBlock("Requirements as TOML", toml, highlight(toml)),
    ];
  };
  return card("Requirements from this run", section(content), controls);
}

/**
 * Opens a new experiment that is this one with more requirements.
 * @param {number} id
 * @param {Api["StartingSet"]} set
 */
async function cloneWith(id, set) {
  const source = await call("get", "/experiments/{id}/source", { id });
  navigate(href("/compose", { toml: source + set.toml }));
}
