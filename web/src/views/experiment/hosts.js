// Under `each`: every host or pair beside its peers, the worst first.

import { chart } from "../../charts/chart.js";
import { forestFigure } from "../../charts/forest.js";
import { heatMapFigure } from "../../charts/heatmap.js";
import { describe, medians } from "../../charts/results.js";
import { metricTitle, quantityAxis } from "../../charts/style.js";
import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { makeAxis } from "../../model/axes.js";
import { change, count, quantity } from "../../model/format.js";
import { quantile } from "../../model/results.js";
import { badge } from "../../ui/badges.js";
import { chosenNumber, picker } from "../../ui/controls.js";
import { card, empty } from "../../ui/layout.js";
import { pageOf, table } from "../../ui/table.js";
import { chosenSweep, pointLink, pointState } from "./results.js";

const PAGE_ROWS = 32;

/** @typedef {Api["PointReport"]} Point */

/** @param {Api["Report"]} report */
export function hostsTab(report) {
  const { sweep, control } = chosenSweep(report, ({ each }) => each);
  const others = sweep.axes.filter(({ name }) => name !== "hosts");
  const sets = [
    ...Map.groupBy(sweep.points, (point) =>
      others.map((axis) => `${axis.name}=${axis.show(axis.of(point))}`).join(" "),
    ),
  ];
  const suspect = Math.max(
    0,
    sets.findIndex(([, points]) => points.some(({ outlier }) => outlier)),
  );
  const index = Math.min((chosenNumber("peers") ?? suspect + 1) - 1, sets.length - 1);
  const [, peers] = sets[index];
  const [metric] = sweep.metrics;
  const peerControl =
    sets.length > 1 &&
    picker(
      "Point",
      "peers",
      sets.map(([name], at) => [at + 1, name]),
      index + 1,
      { page: null },
    );
  const choices = (control || peerControl) && h("div.controls", control, peerControl);
  if (medians(peers, metric.name).length === 0) {
    return [
      choices,
      h("div.card", empty("No host has a result.", "The launches say what became of each.")),
    ];
  }
  const isPairs = sweep.outline.each === "pair";
  return [
    choices,
    isPairs && card("Every pair", matrix(report, peers, metric)),
    ranking(report, peers, metric, isPairs ? "Pairs" : "Nodes"),
  ];
}

/** @param {Api["Report"]} report @param {Point[]} peers @param {Api["MetricInfo"]} metric @param {string} title */
function ranking(report, peers, metric, title) {
  const { name, unit, better } = metric;
  const values = medians(peers, name);
  const sign = better === "lower" ? 1 : -1;
  const badness = (/** @type {Point} */ { metrics, state }) =>
    sign * (metrics[name]?.median ?? sign * Number.MAX_VALUE * (state === "failed" ? 1 : -1));
  const page = pageOf(
    peers.toSorted((a, b) => badness(b) - badness(a)),
    PAGE_ROWS,
  );
  const finding = (/** @type {Point} */ { outlier, metrics, state }) => {
    const median = metrics[name]?.median;
    if (median == null) return state;
    return quantity(median, unit) + (outlier ? `, ${change(outlier.value)}` : "");
  };
  /** @type {import("../../charts/forest.js").Row[]} */
  const rows = page.rows.map((point) => ({
    ...point.metrics[name],
    value: point.metrics[name]?.median,
    label: point.pinned.join(" + "),
    finding: finding(point),
    tone: point.outlier || point.state === "failed" ? "bad" : "muted",
    hover: describe(point, metric),
    href: links.point(report.id, point.key),
  }));
  const axis = {
    ...quantityAxis(metricTitle(name, better), unit, values),
    rangemode: /** @type {const} */ ("tozero"),
  };
  const outliers = peers.filter(({ outlier }) => outlier).length;
  return card(
    title,
    [
      chart(
        `${report.name}: ${title}`,
        (canvas) => forestFigure(canvas, rows, axis, quantile(values, 0.5)),
        "The worst first. The dashed line is the median of all.",
      ),
      table(
        title,
        [
          { title: "Point", cell: (point) => pointLink(report, point) },
          { title: `Median ${name}`, cell: finding },
          { title: "State", cell: pointState },
        ],
        page.rows,
      ),
      page.pager,
    ],
    outliers > 0
      ? badge("error", count(outliers, "stands out", "stand out"))
      : badge("ok", "none stands out"),
  );
}

/** A slow host shows as a row and a column, and a slow link as one cell. @param {Api["Report"]} report @param {Point[]} pairs @param {Api["MetricInfo"]} metric */
function matrix({ id, name }, pairs, metric) {
  const points = [
    ...pairs,
    ...pairs.map((point) => ({ ...point, pinned: point.pinned.toReversed() })),
  ];
  const x = makeAxis("host", (point) => point.pinned[0], points);
  const colour = { ...x, of: (/** @type {Point} */ point) => point.pinned[1] };
  const encoding = { x, colour, facet: undefined, fixed: [], points };
  const caption =
    "A stronger colour is worse. A slow host shows as a row and a column, a slow link as two cells.";
  return chart(
    `${name}: every pair`,
    (canvas) => heatMapFigure(canvas, encoding, { id, metric, isLog: false }),
    caption,
  );
}
