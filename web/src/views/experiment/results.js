// The chart with its choices, and the table of points.

import { chart } from "../../charts/chart.js";
import { heatMapFigure } from "../../charts/heatmap.js";
import { medians, resultsFigure } from "../../charts/results.js";
import { wantsLog } from "../../charts/style.js";
import { h } from "../../core/dom.js";
import { hrefWith, links, route } from "../../core/router.js";
import { cautions, encode, MOST_FACETS, NONE, sweepOf } from "../../model/axes.js";
import { interval, percent, quantity } from "../../model/format.js";
import { badness, hasEnded } from "../../model/results.js";
import { meter, pointBadges } from "../../ui/badges.js";
import { chosenNumber, picker, switcher } from "../../ui/controls.js";
import { prose } from "../../ui/feedback.js";
import { card, empty } from "../../ui/layout.js";
import { longTable } from "../../ui/table.js";
import { verdictBadge } from "../comparisons.js";

/** With more lines than this, a heat map is the default. */
const MOST_LINES = 12;

/** @typedef {import("../../model/axes.js").Sweep} Sweep */
/** @typedef {import("../../model/axes.js").Encoding} Encoding */
/** @typedef {Api["PointReport"]} Point */

/**
 * The sweep that the address names, and the control that chooses another.
 * @param {Api["Report"]} report
 * @param {(outline: Api["SweepOutline"]) => unknown} [applies]
 */
export function chosenSweep(report, applies = () => true) {
  const able = [...report.sweeps.entries()].filter(([, outline]) => applies(outline));
  const [index] = able.find(([at]) => at + 1 === chosenNumber("sweep")) ?? able[0];
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = able.map(([at, { name, kernel }]) => [at + 1, `${at + 1}: ${name ?? kernel}`]);
  const control = able.length > 1 && picker("Sweep", "sweep", options, index + 1, { page: null });
  return { sweep: sweepOf(report, index), control };
}

/** The metric that the address names, and the control that chooses another. @param {Api["MetricInfo"][]} metrics */
export function chosenMetric(metrics) {
  const metric = metrics.find(({ name }) => name === route().query.metric) ?? metrics[0];
  return {
    metric,
    control: picker(
      "Metric",
      "metric",
      metrics.map(({ name }) => name),
      metric.name,
    ),
  };
}

/** @param {Api["Report"]} report */
export function resultsTab(report) {
  const { sweep, control } = chosenSweep(report);
  const { metric, control: metricControl } = chosenMetric(sweep.metrics);
  const encoding = encode(sweep, route().query);
  const { controls, drawing } = resultsChart(report, encoding, metric);
  const choices = h(
    "div.controls",
    control,
    metricControl,
    axisControls(sweep, encoding),
    controls,
  );
  return [
    h("section.card", { "aria-label": "Chart" }, choices, drawing),
    card("Points", pointTable(report, metric.name)),
  ];
}

/** @param {Api["Report"]} report @param {Encoding} encoding @param {Api["MetricInfo"]} metric */
function resultsChart(report, encoding, metric) {
  const { query } = route();
  const { colour, points } = encoding;
  const values = medians(points, metric.name);
  const allowsLog = values.every((value) => value > 0);
  const isLog = allowsLog && (query.scale ? query.scale === "log" : wantsLog(values));
  const kind = query.chart ?? (colour && colour.values.length > MOST_LINES ? "map" : "plot");
  const isMap = colour && kind === "map";
  const shown = { id: report.id, metric, isLog };
  const controls = [
    allowsLog && switcher("Scale", "scale", ["linear", "log"], isLog ? "log" : "linear"),
    colour &&
      switcher(
        "Show as",
        "chart",
        [
          ["plot", "chart"],
          ["map", "heat map"],
        ],
        kind,
      ),
  ];
  if (values.length === 0) {
    const advice = hasEnded(report)
      ? "The table says what became of each."
      : "Results appear here as launches finish.";
    return { controls, drawing: empty("No point has a result to draw.", advice) };
  }
  const isDoubtful = points.some((point) => cautions(point).length > 0);
  const ceiling = points.find((point) => point.ceiling)?.ceiling;
  const caption = [
    prose(metric.help),
    isMap ? " A stronger colour is worse." : " Medians, with 95% intervals from six launches on.",
    isDoubtful && !isMap && " Hatched or hollow: noisy or oversubscribed.",
    ceiling &&
      ceiling.metric !== metric.name && [
        " ",
        h(
          "a",
          { href: hrefWith({ metric: ceiling.metric }) },
          `See it against the ${ceiling.name}.`,
        ),
      ],
  ];
  const figure = (/** @type {Canvas} */ canvas) =>
    isMap
      ? heatMapFigure(canvas, { ...encoding, colour }, shown)
      : resultsFigure(canvas, encoding, shown);
  return {
    controls,
    drawing: chart(`${report.name}: ${metric.name} by ${encoding.x.name}`, figure, caption),
  };
}

/** @param {Sweep} sweep @param {Encoding} encoding */
function axisControls({ axes }, { x, colour, facet, fixed }) {
  if (axes.length < 2) return null;
  /** @param {typeof axes} able @returns {import("../../ui/controls.js").Option[]} */
  const others = (able) => [
    [NONE, "none"],
    ...able.filter((axis) => axis !== x).map(({ name }) => name),
  ];
  const facetable = axes.filter((axis) => axis.values.length <= MOST_FACETS);
  return [
    picker(
      "Axis",
      "x",
      axes.map(({ name }) => name),
      x.name,
      { colour: null, facet: null },
    ),
    picker("Colour", "colour", others(axes), colour?.name ?? NONE, { x: x.name, facet: null }),
    picker("Facet", "facet", others(facetable), facet?.name ?? NONE, {
      x: x.name,
      colour: route().query.colour === NONE ? NONE : null,
    }),
    fixed.map(({ axis, value }) =>
      picker(
        `At ${axis.name}`,
        `at.${axis.name}`,
        axis.values.map((own) => [String(own), axis.show(own)]),
        String(value),
      ),
    ),
  ];
}

/** @param {Api["Report"]} report @param {Point} point */
export function pointLink({ id }, point) {
  return h("a.name", { href: links.point(id, point.key) }, point.label);
}

/** @param {Point} point */
export function pointState(point) {
  return [
    h("div.row.tight", pointBadges(point)),
    point.error && h("small.reason", prose(point.error)),
  ];
}

/**
 * The points of all sweeps, so that no failure hides behind a choice.
 * @param {Api["Report"]} report
 * @param {string} metric A point that lacks it shows its primary one.
 */
function pointTable(report, metric) {
  const judged = Map.groupBy(report.comparisons, ({ point }) => point);
  const baselines = new Set(report.points.map((point) => point.baseline));
  const rows = report.points.map((point, order) => {
    const name = metric in point.metrics ? metric : point.primary_metric;
    const comparisons = judged.get(point.key) ?? [];
    const comparison = comparisons.find((own) => own.metric === name) ?? comparisons.at(0);
    return { point, order, name, comparison, ...point.metrics[name] };
  });
  /** @typedef {typeof rows[0]} Row */
  const otherMetric = (/** @type {string} */ name) =>
    name !== metric && h("span.muted", ` ${name}`);
  const verdict = (/** @type {Row} */ { point, comparison }) =>
    comparison
      ? [verdictBadge(comparison), otherMetric(comparison.metric)]
      : baselines.has(point.key) && h("span.muted", "baseline");
  const share = (/** @type {Row} */ { point: { ceiling } }) =>
    ceiling &&
    h("span.row.tight", { title: ceiling.name }, meter(ceiling.share), percent(ceiling.share));
  return longTable(
    "Points",
    [
      // Labels would put 1MiB ahead of 8KiB, so points sort as they were planned.
      { title: "Point", cell: ({ point }) => pointLink(report, point), sort: (row) => row.order },
      {
        title: `Median ${metric}`,
        look: "number",
        cell: ({ median, unit, name }) => [h("strong", quantity(median, unit)), otherMetric(name)],
        sort: (row) => row.median,
      },
      {
        title: "95% interval",
        look: "number",
        cell: (row) =>
          h(
            "span.muted",
            interval(row, (end) => quantity(end, row.unit)),
          ),
      },
      {
        title: "Launches",
        look: "number",
        cell: ({ point }) => point.launches,
        sort: ({ point }) => point.launches,
      },
      judged.size > 0 && {
        title: "Against baseline",
        cell: verdict,
        sort: ({ comparison }) => comparison && badness(comparison),
      },
      report.points.some(({ ceiling }) => ceiling) && {
        title: "Of ceiling",
        cell: share,
        sort: ({ point }) => point.ceiling?.share,
      },
      { title: "State", cell: ({ point }) => pointState(point), sort: ({ point }) => point.state },
    ],
    rows,
  );
}
