// An experiment's main chart: lines along a numeric axis, and bars for separate values.

import { links } from "../core/router.js";
import { cautions, groups } from "../model/axes.js";
import { count, percent, quantity } from "../model/format.js";
import { extent, present } from "../model/results.js";
import { facets, scaleOf } from "./panels.js";
import {
  colourOf,
  errorBars,
  faded,
  failureMarks,
  hover,
  intervalLine,
  metricTitle,
  plain,
  quantityAxis,
  symbolOf,
} from "./style.js";

/** The share of its slot that a group of bars fills. */
const GROUP_WIDTH = 0.72;
const WIDEST_BAR = 0.3;

/** In pixels: a narrower bar has no room for its figure. */
const LABELLED_BAR = 52;

/** With more points, markers shrink and lose their caps. */
const CROWD = 200;

/** @typedef {Api["PointReport"]} Point */
/** @typedef {import("../model/axes.js").Encoding} Encoding */
/** @typedef {{id: number, metric: Api["MetricInfo"], isLog: boolean}} Shown */

/** @param {Point} point @param {Api["MetricInfo"]} metric */
export function describe(point, { name, unit }) {
  const show = (/** @type {number} */ value) => quantity(value, unit);
  const own = point.metrics[name];
  const { ceiling } = point;
  if (own?.median == null) return hover(point.label, point.state, point.error);
  return hover(
    point.label,
    `${show(own.median)}, median of ${count(point.launches, "launch", "launches")}`,
    intervalLine(own, show),
    ceiling?.metric === name && `${percent(ceiling.share)} of the ${ceiling.name}`,
    cautions(point).join(", "),
  );
}

/** @param {Point[]} points @param {string} metric */
export function medians(points, metric) {
  return present(points.map((point) => point.metrics[metric]?.median));
}

/** @param {Canvas} canvas @param {Encoding} encoding @param {Shown} shown @returns {Figure} */
export function resultsFigure(canvas, encoding, shown) {
  const { metric, isLog } = shown;
  const scale = scaleOf(encoding.x);
  const panels = groups(encoding.points, encoding.facet).map(({ name, points }) => ({
    name,
    traces: panel(canvas, { ...encoding, points }, shown, scale),
  }));
  const ceilings = encoding.points.flatMap(({ ceiling }) =>
    ceiling?.metric === metric.name ? [ceiling.value] : [],
  );
  const values = [...medians(encoding.points, metric.name), ...ceilings];
  const yaxis = quantityAxis(metricTitle(metric.name, metric.better), metric.unit, values, isLog);
  const figure = facets(canvas, panels, scale.axis, { ...yaxis, rangemode: "tozero" });
  return { ...figure, layout: { ...figure.layout, barmode: "overlay" } };
}

/** @param {Canvas} canvas @param {Encoding} encoding @param {Shown} shown @param {ReturnType<typeof scaleOf>} scale */
function panel(canvas, { x, colour, facet, points }, shown, scale) {
  const { id, metric, isLog } = shown;
  const colours = colour?.values.length ?? 1;
  const slot = scale.isDiscrete ? Math.min(GROUP_WIDTH / colours, WIDEST_BAR) : 0;
  const panelsAcross = canvas.isNarrow ? 1 : (facet?.values.length ?? 1);
  const hasRoom = (slot * canvas.width) / x.values.length / panelsAcross >= LABELLED_BAR;
  const href = (/** @type {Point} */ point) => links.point(id, point.key);

  const marks = groups(points, colour).map(({ name, index, points: own }) => {
    const place = (/** @type {Point} */ point) =>
      scale.place(point) + (index - (colours - 1) / 2) * slot;
    const ordered = own.toSorted((a, b) => place(a) - place(b));
    const estimates = ordered.map(({ metrics }) => ({
      ...metrics[metric.name],
      value: metrics[metric.name]?.median,
    }));
    /** @type {Trace} */
    const common = {
      name: plain(name),
      legendgroup: `colour ${index}`,
      x: ordered.map(place),
      y: estimates.map(({ value }) => value ?? null),
      hovertext: ordered.map((point) => describe(point, metric)),
      customdata: ordered.map(href),
    };
    const look = { color: colourOf(canvas, index, colours), index, ordered, estimates };
    // A bar's length means nothing on a logarithmic scale.
    const trace =
      scale.isDiscrete && !isLog
        ? bars(canvas, look, slot)
        : dots(look, !scale.isDiscrete, points.length > CROWD);
    const failed = ordered.filter((point) => point.state === "failed");
    return {
      traces: [
        { ...common, ...trace },
        ...(hasRoom ? [figures(canvas, common, estimates, metric.unit)] : []),
      ],
      failures: failed.map((point) => ({
        x: place(point),
        hover: describe(point, metric),
        href: href(point),
      })),
    };
  });
  return [
    ...marks.flatMap(({ traces }) => traces),
    ceilingLine(canvas, points, metric, scale),
    failureMarks(
      canvas,
      marks.flatMap(({ failures }) => failures),
    ),
  ];
}

/** @typedef {{value?: number | null, low?: number | null, high?: number | null}} Estimate */
/** @typedef {{color: string, index: number, ordered: Point[], estimates: Estimate[]}} Look */

/** @param {Canvas} canvas @param {Look} look @param {number} slot @returns {Trace} */
function bars(canvas, { color, ordered, estimates }, slot) {
  const shape = ordered.map((point) => (cautions(point).length > 0 ? "/" : ""));
  const pattern = {
    shape,
    fillmode: "overlay",
    fgcolor: canvas.surface,
    fgopacity: 0.45,
    solidity: 0.2,
    size: 9,
  };
  return {
    type: "bar",
    width: slot * 0.9,
    marker: /** @type {Trace["marker"]} */ ({ color, cornerradius: 4, pattern }),
    error_y: errorBars(estimates, faded(canvas.text, 0.75), 4),
  };
}

/** @param {Look} look @param {boolean} isJoined @param {boolean} isCrowded @returns {Trace} */
export function dots({ color, index, ordered, estimates }, isJoined, isCrowded = false) {
  const symbol = ordered.map(
    (point) => symbolOf(index) + (cautions(point).length > 0 ? "-open" : ""),
  );
  return {
    mode: isJoined ? "lines+markers" : "markers",
    line: { color, width: isCrowded ? 1.2 : 2 },
    marker: { color, symbol, size: isCrowded ? 4 : 8, line: { color, width: 1.5 }, opacity: 1 },
    error_y: errorBars(estimates, color, isCrowded ? 0 : 3),
  };
}

/** Each median in words, above its interval. @param {Canvas} canvas @param {Trace} marks @param {Estimate[]} estimates @param {string} unit @returns {Trace} */
function figures(canvas, { x, legendgroup }, estimates, unit) {
  return {
    mode: "text+markers",
    x,
    legendgroup,
    y: estimates.map(({ value, high }) => high ?? value ?? null),
    text: estimates.map(({ value }) => plain(quantity(value, unit))),
    textposition: "top center",
    textfont: { color: canvas.text },
    marker: { opacity: 0, size: 8 },
    cliponaxis: false,
    hoverinfo: "skip",
  };
}

/**
 * A limit depends on the ranks, so each one spans the points that it applies to.
 * @param {Canvas} canvas
 * @param {Point[]} points
 * @param {Api["MetricInfo"]} metric
 * @param {ReturnType<typeof scaleOf>} scale
 * @returns {Trace}
 */
function ceilingLine(canvas, points, metric, scale) {
  const limited = points.filter(({ ceiling }) => ceiling?.metric === metric.name);
  const name = limited[0]?.ceiling?.name ?? "";
  const reach = scale.isDiscrete ? 0.45 : 0;
  const spans = [...Map.groupBy(limited, ({ ceiling }) => ceiling?.value ?? 0)].map(
    ([value, own]) => {
      const [from, to] = extent(own.map(scale.place));
      return { value, from: from - reach, to: to + reach, text: quantity(value, metric.unit) };
    },
  );
  return {
    name: plain(`ceiling: ${name}`),
    legendgroup: "ceiling",
    mode: "text+lines+markers",
    x: spans.flatMap(({ from, to }) => [from, to, null]),
    y: spans.flatMap(({ value }) => [value, value, null]),
    text: spans.flatMap(({ text }) => ["", plain(text), ""]),
    textposition: "top left",
    cliponaxis: false,
    line: { color: canvas.muted, width: 1.5, dash: "dash" },
    marker: { symbol: "line-ew-open", color: canvas.muted, size: 12 },
    hovertext: spans.flatMap(({ text }) => Array(3).fill(hover(name, text))),
  };
}
