// What all charts share: the theme, axes with real units, and text that stays text.

import { clip, interval, quantity, takesPrefix } from "../model/format.js";
import { extent, present } from "../model/results.js";

/** Below this many pixels, a chart is laid out for a phone. */
const NARROW = 600;

/** Values that span more than this factor get a logarithmic scale by default. */
const WIDE_RANGE = 30;

/** How many `--series-N` colours the style sheet has. */
const SERIES = 7;

const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
const HOVER_CHARACTERS = 70;
const HOVER_LINES = 12;

/** With more, the legend alone says what the crosses are. */
const MOST_NAMED_FAILURES = 6;

/** @param {HTMLElement} element */
export function canvasOf(element) {
  const style = getComputedStyle(element);
  const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  return {
    width: element.clientWidth,
    isNarrow: element.clientWidth < NARROW,
    font: style.fontFamily,
    surface: read("surface"),
    text: read("text"),
    muted: read("muted"),
    grid: read("grid"),
    border: read("border-strong"),
    good: read("good"),
    bad: read("bad"),
    warn: read("warn"),
    heat: ["best", "middle", "worst"].map((name) => read(`heat-${name}`)),
    series: Array.from({ length: SERIES }, (_, index) => read(`series-${index + 1}`)),
  };
}

/** @typedef {ReturnType<typeof canvasOf>} Canvas */

/** Plotly reads some HTML in every label. @param {string} text */
export function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** @param {string} heading @param {...(string | false | null | undefined)} lines */
export function hover(heading, ...lines) {
  const shown = [heading, ...lines.filter((line) => typeof line === "string").filter(Boolean)];
  const [first, ...rest] = shown.map((line) => plain(clip(line, HOVER_CHARACTERS)));
  return [`<b>${first}</b>`, ...rest.slice(0, HOVER_LINES)].join("<br>");
}

/** @param {{low?: number | null, high?: number | null}} ends @param {(value: number) => string} show */
export function intervalLine(ends, show) {
  return ends.low != null && `95% interval ${interval(ends, show)}`;
}

/** @param {string} colour As `#rrggbb`. @param {number} opacity */
export function faded(colour, opacity) {
  return `rgba(${channels(colour).join(",")},${opacity})`;
}

/** @param {string} colour */
function channels(colour) {
  return [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
}

/** Tells a few groups apart by hue, and many by their place on a ramp. @param {Canvas} canvas @param {number} index @param {number} count */
export function colourOf(canvas, index, count) {
  if (count <= SERIES) return canvas.series[index];
  // The ramp's two ends vanish against one background or the other.
  const place = (0.15 + (0.75 * index) / (count - 1)) * (VIRIDIS.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((at) => channels(VIRIDIS[at]));
  const mixed = from.map((own, at) => Math.round(own + (to[at] - own) * (place % 1)));
  return `#${mixed.map((own) => own.toString(16).padStart(2, "0")).join("")}`;
}

/** @param {number} index */
export function symbolOf(index) {
  return ["circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star"][
    index % SERIES
  ];
}

/** @param {number[]} values */
export function wantsLog(values) {
  const [least, most] = extent(values);
  return least > 0 && most / least > WIDE_RANGE;
}

/** Such as `time (lower is better)`. @param {string} name @param {Api["Better"]} better */
export function metricTitle(name, better) {
  return `${name} (${better} is better)`;
}

/**
 * Ticks carry the unit with its prefix, as in `20ms`.
 * @param {string} title
 * @param {string} unit
 * @param {number[]} values
 * @param {boolean} [isLog]
 * @returns {LayoutAxis}
 */
export function quantityAxis(title, unit, values, isLog = false) {
  const [least, most] = extent(values);
  const isPrefixed = takesPrefix(unit) && !(unit === "s" && most >= 1000);
  const decades = Math.log10(most / least);
  return {
    title: { text: plain(isPrefixed || !unit ? title : `${title}, in ${unit}`) },
    type: isLog ? "log" : "linear",
    tickformat: isPrefixed || (most >= 1e5 && unit !== "s") ? ".5~s" : ",.5~g",
    ticksuffix: isPrefixed ? plain(unit) : "",
    dtick: isLog && decades >= 2.5 && decades < 5 ? 1 : undefined,
    ...(isLog && decades > 0.7 && decades < 2.5 && roundTicks(least, isPrefixed ? unit : "")),
  };
}

/** Plotly's own ticks at 2 and 5 on a log axis lack the unit. @param {number} least @param {string} unit */
function roundTicks(least, unit) {
  const first = Math.floor(Math.log10(least));
  const powers = [-1, 0, 1, 2, 3, 4].map((up) => 10 ** (first + up));
  const tickvals = powers.flatMap((power) => [power, 2 * power, 5 * power]);
  const label = (/** @type {number} */ value) => quantity(value, unit).replace(/\.0+\b| /g, "");
  return { tickvals, ticktext: tickvals.map((value) => plain(label(value))) };
}

/** An axis marked at given places only. @param {string} title @param {number[]} places @param {string[]} labels @param {number} [most] @returns {LayoutAxis} */
export function labelledAxis(title, places, labels, most = Infinity) {
  const stride = Math.max(1, Math.ceil(places.length / most));
  const isKept = (/** @type {unknown} */ _, /** @type {number} */ index) => index % stride === 0;
  return {
    title: { text: plain(title) },
    type: "linear",
    tickvals: places.filter(isKept),
    ticktext: labels.filter(isKept).map(plain),
    showgrid: false,
  };
}

/**
 * A missing interval draws nothing.
 * @param {{value?: number | null, low?: number | null, high?: number | null}[]} estimates
 * @param {string} color
 * @returns {import("plotly.js").ErrorBar}
 */
export function errorBars(estimates, color, width = 3) {
  const gap = (/** @type {number | null | undefined} */ a, /** @type {typeof a} */ b) =>
    a == null || b == null ? null : a - b;
  return {
    type: "data",
    array: estimates.map(({ value, high }) => gap(high, value)),
    arrayminus: estimates.map(({ value, low }) => gap(value, low)),
    color,
    thickness: 1.5,
    width,
  };
}

/** A line across the whole chart. @param {"x" | "y"} axis @param {number | string} at @param {string} color @param {import("plotly.js").Dash} [dash] @returns {Shape} */
export function rule(axis, at, color, dash = "solid") {
  const line = { color, width: 1.2, dash };
  return axis === "x"
    ? { type: "line", yref: "paper", x0: at, x1: at, y0: 0, y1: 1, line }
    : { type: "line", xref: "paper", y0: at, y1: at, x0: 0, x1: 1, line };
}

/** A scale from 0 to 1 over a chart, for marks that have a place but no value. @param {string} [over] @returns {LayoutAxis} */
export function railAxis(over = "y") {
  const overlaying = /** @type {"y"} */ (over);
  return { overlaying, range: [0, 1], visible: false, fixedrange: true };
}

/**
 * Crosses along the foot of a chart: a failure has no value, and must not look like one.
 * @param {Canvas} canvas
 * @param {{x: number | string, hover: string, href: string}[]} failures
 * @returns {Trace}
 */
export function failureMarks(canvas, failures) {
  return {
    name: "failed",
    legendgroup: "failed",
    mode: failures.length > MOST_NAMED_FAILURES ? "markers" : "text+markers",
    text: "failed",
    cliponaxis: false,
    textposition: "top center",
    textfont: { color: canvas.bad },
    yaxis: "y2",
    x: failures.map(({ x }) => x),
    y: failures.map(() => 0.035),
    marker: { symbol: "x", size: 11, color: canvas.bad },
    hovertext: failures.map((failure) => failure.hover),
    customdata: failures.map(({ href }) => href),
  };
}

/** A figure in the theme's colours. @param {Figure} figure @param {Canvas} canvas @returns {Figure} */
export function dressed({ data, layout }, canvas) {
  const font = { family: canvas.font, size: 12, color: canvas.muted };
  /** @type {LayoutAxis} */
  const axis = {
    automargin: true,
    gridcolor: canvas.grid,
    zeroline: false,
    ticks: "outside",
    ticklen: 5,
    tickcolor: canvas.surface,
    linecolor: canvas.border,
    title: { standoff: 10, font },
  };
  /** @type {Layout} */
  const defaults = {
    font,
    xaxis: { ...axis, showline: true },
    yaxis: axis,
    paper_bgcolor: canvas.surface,
    plot_bgcolor: canvas.surface,
    hovermode: "closest",
    hoverlabel: {
      bgcolor: canvas.surface,
      bordercolor: canvas.border,
      align: "left",
      font: { ...font, color: canvas.text },
    },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", font: { color: canvas.text } },
    margin: { l: 10, r: 12, t: 16, b: 10 },
    // On a touch screen, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  const drawn = data.filter((trace) => present([...(trace.x ?? [])].flat()).length > 0);
  return {
    data: drawn.map((trace) => ({ hoverinfo: "text", ...trace })),
    layout: { ...layout, width: canvas.width, template: { layout: defaults } },
  };
}
