// The text in charts: titles and hover labels, in which users' text stays text.

import { cautions } from "../model/axes.js";
import { clip, count, interval, percent, quantity } from "../model/format.js";

const HOVER_CHARACTERS = 70;
const HOVER_LINES = 12;

/** As much as fits on a line, up to a space if there is one. */
const HEADING_LINE = new RegExp(
  `.{1,${HOVER_CHARACTERS - 1}}(?: |$)|.{1,${HOVER_CHARACTERS}}`,
  "gsu",
);

/**
 * Escapes text for a chart. Plotly reads some HTML in every label, so all of users' text must go
 * through here.
 * @param {string} text
 */
export function escapeMarkup(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/**
 * Builds a hover label from a bold heading and some lines. Empty lines are left out, and the rest
 * are shortened and escaped.
 * @param {string} heading
 * @param {...(string | false | null | undefined)} lines
 */
export function hoverText(heading, ...lines) {
  const prepare = (/** @type {string} */ line) => escapeMarkup(clip(line, HOVER_CHARACTERS));
  const givenLines = lines.filter((line) => typeof line === "string").filter(Boolean);
  const bodyLines = givenLines.slice(0, HOVER_LINES).map(prepare);
  // A heading often differs from its neighbours' only at its end, so it is wrapped and not cut.
  const headingLines = (heading.match(HEADING_LINE) ?? []).slice(0, HOVER_LINES).map(prepare);
  return [`<b>${headingLines.join("<br>")}</b>`, ...bodyLines].join("<br>");
}

/**
 * Writes the line of a hover label that gives an interval. Without an interval, it returns false.
 * @param {{low?: number | null, high?: number | null}} ends
 * @param {(value: number) => string} show
 */
export function intervalLine(ends, show) {
  return ends.low != null && `95% interval ${interval(ends, show)}`;
}

/**
 * Builds a point's hover label. For a point without a median, it gives the state and the error.
 * @param {Api["PointReport"]} point
 * @param {Api["MetricInfo"]} metric
 */
export function pointHoverText(point, metric) {
  const summary = point.metrics[metric.name];
  if (summary?.median == null) return hoverText(point.label, point.state, point.error);
  const show = (/** @type {number} */ value) => quantity(value, metric.unit);
  const { ceiling } = point;
  return hoverText(
    point.label,
    `${show(summary.median)}, median of ${count(point.launches, "launch", "launches")}`,
    intervalLine(summary, show),
    ceiling?.metric === metric.name && `${percent(ceiling.share)} of the ${ceiling.name}`,
    cautions(point).join(", "),
  );
}

/**
 * Writes an axis's title, such as `time (lower is better)`.
 * @param {string} metricName
 * @param {Api["Better"]} better
 */
export function metricTitle(metricName, better) {
  return `${metricName} (${better} is better)`;
}
