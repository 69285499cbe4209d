// One point: its summary, every launch, and the chosen launch in full.

import { chart } from "../../charts/chart.js";
import { launchesFigure } from "../../charts/launches.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { href, links } from "../../core/router.js";
import { kernelOf, showValue } from "../../model/axes.js";
import { interval, percent, quantity, times } from "../../model/format.js";
import { hasEnded } from "../../model/results.js";
import { pointBadges } from "../../ui/badges.js";
import { chosenNumber, linkButton, picker } from "../../ui/controls.js";
import { prose } from "../../ui/feedback.js";
import { card, empty, facts, pageHeader, section, tile } from "../../ui/layout.js";
import { verdictBadge } from "../comparisons.js";
import { experimentAndReport } from "../experiment/index.js";
import { chosenMetric } from "../experiment/results.js";
import { launchCards } from "./launch.js";

/** No point has more launches. */
const MOST_LAUNCHES = 1000;

/** @param {number} id @param {string} key */
export function pointView(id, key) {
  const resources = experimentAndReport(id);
  const page = resource("/experiments/{id}/launches", { id, point: key, limit: MOST_LAUNCHES });
  const report = resources.report.need();
  const point = report.points.find((own) => own.key === key);
  const kernel = point && kernelOf(report, point.kernel);
  if (!point || !kernel) {
    const back = linkButton("See its points", links.experiment(id));
    return [
      pageHeader("No such point"),
      empty(`${report.name} has no point ${key}.`, "Check the link.", back),
    ];
  }
  const { launches } = page.need();
  const ended = launches.filter((launch) => hasEnded(launch) && launch.state !== "cancelled");
  const chosen =
    ended.find((launch) => launch.id === chosenNumber("launch")) ??
    ended.find(({ state }) => state === "failed") ??
    ended.at(0);
  const { metric, control } = chosenMetric(
    kernel.metrics.filter(({ name }) => name in point.metrics),
  );
  const launchControl =
    chosen &&
    picker(
      "Launch",
      "launch",
      ended.map((own) => [own.id, `${launches.indexOf(own) + 1}: ${own.state}`]),
      chosen.id,
    );
  const figure = (/** @type {Canvas} */ canvas) =>
    launchesFigure(canvas, launches, metric, point.metrics[metric.name], chosen?.id);
  const dots = chosen
    ? chart(
        `${point.label}: launches`,
        figure,
        "The line is the median, and the band its 95% interval. A click opens a launch.",
      )
    : empty(
        "No launch has finished.",
        hasEnded(report) ? "Run the experiment again." : "They appear here as they do.",
      );
  return [
    header(report, point, resources.experiment.data?.track),
    point.error && h("p.callout.bad", prose(point.error)),
    h("div.tiles", tiles(report, point, metric)),
    card("Every launch", dots, h("div.controls", control, launchControl)),
    chosen && section(() => launchCards(chosen.id, launches.indexOf(chosen) + 1, kernel, metric)),
    card("Parameters and placement", parameters(point, kernel)),
  ];
}

/** @param {Api["Report"]} report @param {Api["PointReport"]} point @param {string | null | undefined} track */
function header({ id, name }, point, track) {
  const { machine, key, kernel, hosts } = point;
  const history = href("/series", { point: key, machine, track, metric: "all" });
  return pageHeader(point.label, {
    trail: [
      ["Experiments", "#/"],
      [`${name} #${id}`, links.experiment(id)],
    ],
    beside: pointBadges(point),
    below: h(
      "span.dotted",
      h("span", kernel),
      h("span", `machine ${machine}`),
      hosts.length > 0 && h("span", hosts.join(", ")),
    ),
    actions: track && linkButton("History", history, { icon: "history" }),
  });
}

/** @param {Api["Report"]} report @param {Api["PointReport"]} point @param {Api["MetricInfo"]} metric */
function tiles(report, point, { name, unit }) {
  const own = point.metrics[name];
  const { ceiling, scaling, failed_launches: failed } = point;
  const comparison = report.comparisons.find(
    (found) => found.point === point.key && found.metric === name,
  );
  const link = (/** @type {Api["PointRef"]} */ to, /** @type {string} */ text) =>
    h("a", { href: links.point(to.experiment, to.key) }, text);
  const why = point.error ? "a failed point has no median" : own.reason;
  return [
    tile(
      `Median ${name}`,
      quantity(own.median, unit),
      interval(own, (end) => quantity(end, unit)) || why,
    ),
    tile("Launches passed", point.launches, failed > 0 ? `${failed} failed` : "none failed"),
    comparison &&
      tile(
        "Against baseline",
        verdictBadge(comparison),
        link(comparison.baseline, `baseline ${quantity(comparison.baseline_median, unit)}`),
      ),
    scaling &&
      scaling.ideal > 1 &&
      tile(
        "Speed-up",
        times(scaling.speedup.value),
        `${percent(scaling.efficiency.value)} efficiency`,
      ),
    ceiling &&
      tile(
        `Of the ${quantity(ceiling.value, point.metrics[ceiling.metric].unit)} ceiling`,
        percent(ceiling.share),
        link(ceiling.source, ceiling.name),
      ),
  ];
}

/** @param {Api["PointReport"]} point @param {Api["KernelInfo"]} kernel */
function parameters(point, kernel) {
  const { ranks, nodes, ranks_per_node, threads, variant } = point;
  const { mca, env, ...setup } = point.setup;
  const placement = Object.entries({
    ranks,
    nodes,
    ranks_per_node,
    threads,
    variant,
    ...setup,
    ...mca,
    ...env,
  });
  /** @type {[string, Child][]} */
  const params = kernel.params.map(({ name, kind }) => [name, showValue(kind, point.params[name])]);
  return h("div.columns", facts(params), facts(placement.filter(([, value]) => value)));
}
