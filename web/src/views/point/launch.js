// One launch in full.

import { chart } from "../../charts/chart.js";
import { samplesFigure } from "../../charts/launches.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { snapshot } from "../../core/snapshot.js";
import { count, dateTime, duration, MISSING, percent, quantity } from "../../model/format.js";
import { badge, meter, retryBadge } from "../../ui/badges.js";
import { card, codeBlock, factList } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { provenanceValue } from "../../ui/provenance.js";
import { table } from "../../ui/table.js";
import { filesCard } from "./files.js";

/** @typedef {Api["LaunchDetail"]} Launch */

/**
 * Draws all that was recorded of a launch. If it failed, its log comes first.
 * @param {Api["Launch"]} listed The launch as its point sees it. A row can fail while the rest of
 *   its table passes.
 * @param {number} launchNumber Its place among its point's launches, from 1.
 * @param {Api["KernelInfo"]} kernel
 * @param {Api["MetricInfo"]} metric
 */
export function launchCards({ id, state, error }, launchNumber, kernel, metric) {
  // Both are asked for before either is needed, so that they load at the same time.
  const launchResource = resource("/launches/{id}", { id });
  const logResource = snapshot ? undefined : resource("/launches/{id}/log", { id });
  const launch = { ...launchResource.need(), state, error };
  const log = logResource?.need();
  const hasFailed = launch.state === "failed";
  return [
    heading(launch, launchNumber),
    launch.error && h("p.muted", prose(launch.error)),
    hasFailed && logCard(log),
    samplesCard(launch, metric),
    h("div.columns", breakdownCard(launch, kernel), spreadCard(launch, kernel)),
    launch.checks.length > 0 && card("Checks", checkTable(launch.checks)),
    !snapshot && launch.reproduce && reproductionCard(launch.reproduce),
    launch.command && card("Command line", codeBlock("the command line", launch.command)),
    !hasFailed && logCard(log),
    !snapshot && filesCard(launch.files ?? []),
    h("div.columns", listCard("Provenance", launch.provenance), listCard("Facts", launch.facts)),
    launch.hosts.length > 0 && card("Hosts", hostTable(launch.hosts)),
  ];
}

/**
 * @param {Launch} launch
 * @param {number} launchNumber
 */
function heading(launch, launchNumber) {
  const { started_at: startedAt, wall: wallSeconds } = launch;
  return h(
    "div.row.divider",
    h("h2", `Launch ${launchNumber}`),
    badge(launch.state),
    retryBadge(launch.retries),
    launch.oversubscribed && badge("warning", "oversubscribed"),
    h(
      "span.dotted.muted",
      startedAt && h("span", dateTime(startedAt)),
      wallSeconds ? h("span", `took ${duration(wallSeconds)}`) : null,
    ),
  );
}

/** @param {string} command */
function reproductionCard(command) {
  const advice =
    "Run this as the data folder's owner, on the service's host. It starts the launch in a fresh " +
    "folder, with its inputs, modules and job, and stores nothing. `--script` prints the steps.";
  return card("Reproduce it", [codeBlock("the command", command), h("p.muted", prose(advice))]);
}

/** @param {string | undefined} log A snapshot has no logs, since a program may print anything. */
function logCard(log) {
  if (log === undefined) return null;
  if (log) return card("Log", codeBlock("the log", log));
  return card("Log", h("p.muted", "The launch printed nothing, or its log was pruned."));
}

/**
 * Draws names with their values in a card, or nothing if there are none.
 * @param {string} title
 * @param {Record<string, unknown>} valuesByName
 */
function listCard(title, valuesByName) {
  const entries = Object.entries(valuesByName);
  if (entries.length === 0) return null;
  const asText = (/** @type {unknown} */ value) =>
    typeof value === "string" ? value : JSON.stringify(value);
  return card(
    title,
    factList(entries.map(([name, value]) => [name, provenanceValue(name, asText(value))])),
  );
}

/**
 * @param {Launch} launch
 * @param {Api["MetricInfo"]} metric
 */
function samplesCard({ readings, rows }, metric) {
  const isFromTable = rows && readings.every(({ name }) => name !== metric.name);
  if (readings.length === 0 || isFromTable) return null;
  const title = "Samples per iteration";
  const reading = readings.find(({ name }) => name === metric.name);
  const sampleCount = reading?.samples?.length ?? 0;
  if (!reading || sampleCount < 2) {
    const text = `This launch measured ${metric.name} once, or its samples were pruned.`;
    return card(title, h("p.muted", text));
  }
  const samplesChart = chart(
    `Samples of ${metric.name}`,
    (canvas) => samplesFigure(canvas, reading, metric.unit),
    `${count(sampleCount, "sample")}, each from its slowest rank.`,
  );
  return card(title, samplesChart);
}

/**
 * Draws how the primary metric divides into the parts that the kernel measured, if it measured any.
 * @param {Launch} launch
 * @param {Api["KernelInfo"]} kernel
 */
function breakdownCard({ values }, { metrics }) {
  const [primaryMetric] = metrics;
  const total = values[primaryMetric.name];
  const measuredParts = metrics
    .filter(({ role, name }) => role === "part" && name in values)
    .map(({ name, help }) => ({ name, help, value: values[name] }));
  if (!total || measuredParts.length === 0) return null;

  const measuredSum = measuredParts.reduce((sum, { value }) => sum + value, 0);
  const remainder = { name: "the rest", help: "", value: Math.max(0, total - measuredSum) };
  const parts = [remainder, ...measuredParts];
  const background = (/** @type {number} */ index) => `background: var(--series-${index + 1})`;
  const barSegments = parts.map(({ value }, index) =>
    h("span", { style: `flex: ${value / total}; ${background(index)}` }),
  );
  const legendItems = parts.map(({ name, help, value }, index) =>
    h(
      "li",
      h("span.swatch", { style: background(index) }),
      h("span", name, help && h("small.reason", prose(help))),
      h("strong", quantity(value, primaryMetric.unit)),
      h("span.muted", percent(value / total)),
    ),
  );
  return card("Where the time went", [h("div.bar.tall", barSegments), h("ul.parts", legendItems)]);
}

/**
 * Draws how each metric varied from rank to rank, if the launch recorded that.
 * @param {Launch} launch
 * @param {Api["KernelInfo"]} kernel
 */
function spreadCard({ readings }, { metrics }) {
  const rows = metrics.flatMap(({ name, unit }) => {
    const spread = readings.find((reading) => reading.name === name)?.spread;
    return spread ? [{ name, unit, ...spread }] : [];
  });
  if (rows.length === 0) return null;
  const spreadTable = table(
    "Spread over ranks",
    [
      { title: "Metric", cell: (row) => row.name },
      { title: "Least", look: "number", cell: (row) => rankCell(row.min, row.unit, row.min_rank) },
      { title: "Mean", look: "number", cell: (row) => quantity(row.mean, row.unit) },
      { title: "Most", look: "number", cell: (row) => rankCell(row.max, row.unit, row.max_rank) },
      { title: "Balance", cell: balanceCell },
    ],
    rows,
  );
  return card("Spread over ranks", spreadTable);
}

/**
 * Draws a value above the rank that measured it.
 * @param {number} value
 * @param {string} unit
 * @param {number} rank
 */
function rankCell(value, unit, rank) {
  return [quantity(value, unit), h("div", h("small.muted", `rank ${rank}`))];
}

/**
 * Draws the mean as a share of the greatest value. It is 100% when all ranks measured the same.
 * @param {{mean: number, max: number}} spread
 */
function balanceCell({ mean, max }) {
  return max > 0 ? h("span.row.tight", meter(mean / max), percent(mean / max)) : MISSING;
}

/**
 * Draws a launch's checks. Their values are not rounded, because a check can fail in the last
 * digit.
 * @param {Api["Check"][]} checks
 */
function checkTable(checks) {
  return table(
    "Checks",
    [
      {
        title: "Check",
        cell: (check) => h("div.row.tight", badge(check.passed ? "passed" : "failed"), check.name),
      },
      { title: "Expected", look: "number", cell: (check) => check.expected ?? MISSING },
      { title: "Observed", look: "number", cell: (check) => check.observed ?? MISSING },
      { title: "Tolerance", look: "number", cell: (check) => quantity(check.tolerance, "") },
      {
        title: "Detail",
        look: "wide",
        cell: (check) => h("span.muted", prose(check.detail ?? "")),
      },
    ],
    checks,
  );
}

/** @param {Api["Host"][]} hosts */
function hostTable(hosts) {
  return table(
    "Hosts",
    [
      { title: "Host", cell: (host) => host.name },
      { title: "Ranks", look: "number", cell: (host) => host.ranks },
      { title: "Cores", look: "number", cell: (host) => host.cores },
      { title: "Load", look: "number", cell: (host) => quantity(host.load, "") },
      { title: "Binding", look: "wide", cell: (host) => host.binding },
      { title: "CPU", cell: (host) => host.cpu },
      { title: "Governor", cell: (host) => host.governor ?? MISSING },
    ],
    hosts,
  );
}
