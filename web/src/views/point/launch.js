// One launch in full.

import { chart } from "../../charts/chart.js";
import { samplesFigure } from "../../charts/launches.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { count, dateTime, duration, MISSING, percent, quantity } from "../../model/format.js";
import { badge, meter } from "../../ui/badges.js";
import { prose } from "../../ui/feedback.js";
import { card, codeBlock, facts } from "../../ui/layout.js";
import { table } from "../../ui/table.js";
import { retryBadge } from "../experiment/progress.js";

/** @typedef {Api["LaunchDetail"]} Launch */

/** @param {number} id @param {number} number Its place among its point's launches. @param {Api["KernelInfo"]} kernel @param {Api["MetricInfo"]} metric */
export function launchCards(id, number, kernel, metric) {
  const [detail, log] = [
    resource("/launches/{id}", { id }),
    resource("/launches/{id}/log", { id }),
  ];
  const launch = detail.need();
  const { state, started_at: start, wall, error } = launch;
  const logCard = card(
    "Log",
    log.need()
      ? codeBlock("the log", log.need())
      : h("p.muted", "It printed nothing, or its log was pruned."),
  );
  return [
    h(
      "div.row.divider",
      h("h2", `Launch ${number}`),
      badge(state),
      retryBadge(launch.retries),
      launch.oversubscribed && badge("warning", "oversubscribed"),
      h(
        "span.dotted.muted",
        start && h("span", dateTime(start)),
        wall ? h("span", `took ${duration(wall)}`) : null,
      ),
    ),
    error && h("p.muted", prose(error)),
    state === "failed" && logCard,
    samples(launch, metric),
    h("div.columns", breakdown(launch, kernel), spread(launch, kernel)),
    launch.checks.length > 0 && card("Checks", checks(launch.checks)),
    launch.command && card("Reproduce it", codeBlock("the command", launch.command)),
    state !== "failed" && logCard,
    h("div.columns", listCard("Provenance", launch.provenance), listCard("Facts", launch.facts)),
    launch.hosts.length > 0 && card("Hosts", hosts(launch.hosts)),
  ];
}

/** @param {string} title @param {Record<string, unknown>} entries */
function listCard(title, entries) {
  const show = (/** @type {unknown} */ value) =>
    typeof value === "string" ? value : JSON.stringify(value);
  const all = Object.entries(entries);
  return all.length > 0 && card(title, facts(all.map(([name, value]) => [name, show(value)])));
}

/** @param {Launch} launch @param {Api["MetricInfo"]} metric */
function samples({ readings }, { name, unit }) {
  const reading = readings.find((own) => own.name === name);
  if (readings.length === 0) return null;
  return card(
    "Samples per iteration",
    reading?.samples && reading.samples.length > 1
      ? chart(
          `Samples of ${name}`,
          (canvas) => samplesFigure(canvas, reading, unit),
          `${count(reading.samples.length, "sample")}, each from its slowest rank.`,
        )
      : h("p.muted", `This launch measured ${name} once, or its samples were pruned.`),
  );
}

/** @param {Launch} launch @param {Api["KernelInfo"]} kernel */
function breakdown({ values }, { metrics }) {
  const whole = values[metrics[0].name];
  const parts = metrics
    .filter(({ role, name }) => role === "part" && name in values)
    .map(({ name, help }) => ({ name, help, value: values[name] }));
  if (!whole || parts.length === 0) return null;
  const rest = Math.max(0, whole - parts.reduce((sum, { value }) => sum + value, 0));
  const all = [{ name: "the rest", help: "", value: rest }, ...parts];
  const colour = (/** @type {number} */ index) => `background: var(--series-${index + 1})`;
  const entry = (/** @type {typeof all[0]} */ { name, help, value }, /** @type {number} */ index) =>
    h(
      "li",
      h("span.swatch", { style: colour(index) }),
      h("span", name, help && h("small.reason", prose(help))),
      h("strong", quantity(value, metrics[0].unit)),
      h("span.muted", percent(value / whole)),
    );
  return card("Where the time went", [
    h(
      "div.bar.tall",
      all.map(({ value }, index) =>
        h("span", { style: `flex: ${value / whole}; ${colour(index)}` }),
      ),
    ),
    h("ul.parts", all.map(entry)),
  ]);
}

/** @param {Launch} launch @param {Api["KernelInfo"]} kernel */
function spread({ readings }, { metrics }) {
  const rows = metrics.flatMap(({ name, unit }) => {
    const found = readings.find((own) => own.name === name)?.spread;
    return found ? [{ name, unit, ...found }] : [];
  });
  /** @param {number} value @param {string} unit @param {number} rank */
  const end = (value, unit, rank) => [
    quantity(value, unit),
    h("div", h("small.muted", `rank ${rank}`)),
  ];
  const balance = (/** @type {typeof rows[0]} */ { mean, max }) =>
    max > 0 ? h("span.row.tight", meter(mean / max), percent(mean / max)) : MISSING;
  return (
    rows.length > 0 &&
    card(
      "Spread over ranks",
      table(
        "Spread over ranks",
        [
          { title: "Metric", cell: (row) => row.name },
          { title: "Least", look: "number", cell: (row) => end(row.min, row.unit, row.min_rank) },
          { title: "Mean", look: "number", cell: (row) => quantity(row.mean, row.unit) },
          { title: "Most", look: "number", cell: (row) => end(row.max, row.unit, row.max_rank) },
          { title: "Balance", cell: balance },
        ],
        rows,
      ),
    )
  );
}

/** Figures are given in full: a check can fail in the last digit. @param {Api["Check"][]} all */
function checks(all) {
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
    all,
  );
}

/** @param {Api["Host"][]} all */
function hosts(all) {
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
    all,
  );
}
