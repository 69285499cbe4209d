// A series over time: its runs, its levels with their bands, and what may explain a change.

import { links } from "../core/router.js";
import { change, clip, dateTime, MISSING, quantity, wallClock } from "../model/format.js";
import { changeBadness, counted, extent, present, quantile, sidesOf } from "../model/results.js";
import {
  errorBars,
  faded,
  failureMarks,
  hover,
  intervalLine,
  labelledAxis,
  metricTitle,
  plain,
  quantityAxis,
  railAxis,
  rule,
} from "./style.js";

const HEIGHT = 420;
const DAY = 86_400_000;

/** The scale covers at least this share of the values, so that a steady series looks steady. */
const LEAST_SPAN = 0.1;

/** Above and below the values, as a share of their span: room for labels and marks. */
const ROOM = 0.22;

/** A level's band holds its runs between these shares. */
const BAND = [0.05, 0.95];

/** In pixels. */
const LABEL_WIDTH = 90;

const LABEL_CHARACTERS = 10;
const NOTE_CHARACTERS = 24;

/** @typedef {Api["Observation"]} Run */
/** @typedef {(run: Run) => number | string} Place */

/** @param {Api["Change"]} found */
export function changeText(found) {
  const badness = changeBadness(found);
  return badness ? change(badness) : found.direction;
}

/**
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {{by?: string, isLog?: boolean, isFromZero?: boolean, alerted?: number}} shown
 *   `by` is a label to go by, in place of time, and `alerted` the experiment that an alert starts with.
 * @returns {Figure}
 */
export function historyFigure(canvas, history, { by, isLog, isFromZero, alerted }) {
  const { series, observations: runs } = history;
  const indices = new Map(runs.map((run, index) => [run, index]));
  /** @type {Place} */
  const place = (run) => (by ? (indices.get(run) ?? 0) : wallClock(run.at));
  const changes = changeMarks(canvas, history, place);
  const notes = noteMarks(canvas, history, by ? place : undefined);
  const failed = runs.filter((run) => run.value == null);
  const failures = failed.map((run) => ({
    x: place(run),
    hover: hover(dateTime(run.at), run.failure),
    href: links.experiment(run.experiment),
  }));
  const labels = runs.map((run) => clip(run.labels[by ?? ""] ?? "", LABEL_CHARACTERS));
  const values = present(runs.map((run) => run.value));
  const start = runs.filter((run) => run.experiment === alerted && run.value != null);
  return {
    data: [
      ...levels(canvas, history, place),
      ...runMarks(canvas, history, place),
      provenanceMarks(canvas, history, place),
      {
        name: "alert",
        mode: "markers",
        x: start.map(place),
        y: start.map((run) => run.value ?? null),
        marker: { symbol: "circle-open", size: 18, color: canvas.text },
        hoverinfo: "skip",
      },
      notes.trace,
      failureMarks(canvas, failures),
    ],
    layout: {
      height: HEIGHT,
      showlegend: true,
      legend: { traceorder: "normal" },
      uirevision: `${series.id} ${by} ${isLog} ${isFromZero}`,
      xaxis: by
        ? labelledAxis(by, [...runs.keys()], labels, canvas.width / LABEL_WIDTH)
        : {
            type: "date",
            showgrid: false,
            tickangle: 0,
            nticks: Math.ceil(canvas.width / LABEL_WIDTH),
            range: timeRange(history),
          },
      yaxis: {
        ...quantityAxis(metricTitle(series.metric, series.better), series.unit, values, isLog),
        range: valueRange(runs, isLog, isFromZero),
      },
      yaxis2: railAxis(),
      shapes: [...changes.shapes, ...notes.shapes],
      annotations: [...changes.annotations, ...(canvas.isNarrow ? [] : notes.annotations)],
    },
  };
}

/** @param {Run[]} runs @param {boolean} [isLog] @param {boolean} [isFromZero] */
function valueRange(runs, isLog, isFromZero) {
  const ends = present(runs.flatMap(({ value, low, high }) => [value, low, high]));
  const [least, most] = extent(isLog ? ends.filter((end) => end > 0).map(Math.log10) : ends);
  const narrowest = isLog ? Math.log10(1 + LEAST_SPAN) : Math.abs(most) * LEAST_SPAN;
  const span = Math.max(most - least, narrowest) || 1;
  const middle = (least + most) / 2;
  if (isFromZero) return [Math.min(0, least), Math.max(0, most) * (1 + ROOM) || 1];
  return [middle - span * (0.5 + ROOM), middle + span * (0.5 + ROOM)];
}

/** It reaches the latest note too. @param {Api["History"]} history */
function timeRange({ observations: runs, notes }) {
  const first = Date.parse(runs[0].at);
  const [, last] = extent([...runs, ...notes].map(({ at }) => Date.parse(at)));
  const room = (last - first) / 40 || DAY;
  return [first - room, last + room].map((end) => wallClock(new Date(end).toISOString()));
}

/** @param {Canvas} canvas @param {Api["History"]} history @param {Place} place @returns {Trace[]} */
function levels(canvas, { observations: runs, changes }, place) {
  const starts = [0, ...changes.map(({ index }) => index)];
  const spans = starts.flatMap((start, at) => {
    const values = present(runs.slice(start, starts[at + 1]).map(counted));
    if (values.length < 2) return [];
    const [low, high, median] = [...BAND, 0.5].map((share) => quantile(values, share));
    return [
      {
        from: place(runs[start]),
        to: place(runs[starts[at + 1] ?? runs.length - 1]),
        low,
        high,
        median,
      },
    ];
  });
  const [color] = canvas.series;
  return [
    {
      name: "90% of runs",
      mode: "lines",
      x: spans.flatMap(({ from, to }) => [from, to, to, from, from, null]),
      y: spans.flatMap(({ low, high }) => [low, low, high, high, low, null]),
      fill: "toself",
      fillcolor: faded(color, 0.14),
      line: { width: 0 },
      hoverinfo: "skip",
    },
    {
      name: "level",
      mode: "lines",
      x: spans.flatMap(({ from, to }) => [from, to, null]),
      y: spans.flatMap(({ median }) => [median, median, null]),
      line: { color, width: 2 },
      hoverinfo: "skip",
    },
  ];
}

/** @param {Canvas} canvas @param {Api["History"]} history @param {Place} place @returns {Trace[]} */
function runMarks(canvas, { series, observations: runs }, place) {
  const show = (/** @type {number} */ value) => quantity(value, series.unit);
  /** @param {Run[]} own @returns {Trace} */
  const marks = (own) => ({
    mode: "markers",
    x: own.map(place),
    y: own.map((run) => run.value ?? null),
    customdata: own.map((run) => links.experiment(run.experiment)),
    hovertext: own.map((run) =>
      hover(
        quantity(run.value, series.unit),
        intervalLine(run, show),
        `${dateTime(run.at)}, experiment ${run.experiment}${run.imported ? ", imported" : ""}`,
        ...Object.entries(run.labels).map(([key, value]) => `${key}=${value}`),
        run.excluded && `excluded: ${run.excluded}`,
      ),
    ),
  });
  const [color] = canvas.series;
  const counting = runs.filter((run) => counted(run) != null);
  return [
    {
      ...marks(counting),
      name: "run",
      marker: { color, size: runs.length > canvas.width / 8 ? 4.5 : 7 },
      error_y: errorBars(counting, faded(color, 0.45), 0),
    },
    {
      ...marks(runs.filter((run) => run.value != null && run.excluded != null)),
      name: "excluded",
      marker: { color: canvas.muted, symbol: "circle-x-open", size: 9 },
    },
  ];
}

/** @param {Canvas} canvas @param {Api["History"]} history @param {Place} place @returns {Trace} */
function provenanceMarks(canvas, { observations: runs }, place) {
  const marked = runs.flatMap((run, index) =>
    run.marks.length > 0 && index > 0 ? [{ run, previous: runs[index - 1] }] : [],
  );
  const told = (/** @type {Api["Difference"]} */ { name, baseline, candidate }) =>
    `${name}: ${baseline ?? MISSING} → ${candidate ?? MISSING}`;
  return {
    name: "provenance",
    mode: "markers",
    yaxis: "y2",
    x: marked.map(({ run }) => place(run)),
    y: marked.map(() => 0.02),
    cliponaxis: false,
    marker: { symbol: "triangle-up", size: 11, color: canvas.warn },
    hovertext: marked.map(({ run }) => hover("Provenance changed", ...run.marks.map(told))),
    customdata: marked.map(({ run, previous }) =>
      links.compare(previous.experiment, run.experiment),
    ),
  };
}

/** @param {Canvas} canvas @param {Api["History"]} history @param {Place} place */
function changeMarks(canvas, history, place) {
  const marks = history.changes.map((found, at) => {
    const [before, after] = sidesOf(history, found);
    const color = found.direction === "slower" ? canvas.bad : canvas.good;
    const annotation = /** @type {Annotation} */ ({
      name: links.compare(before.experiment, after.experiment, { metric: history.series.metric }),
      text: `<b>${changeText(found)}</b>`,
      hovertext: "Compare before and after",
      x: place(after),
      y: 1,
      yref: "paper",
      yanchor: "top",
      // Neighbours take turns, so that close changes stay readable.
      yshift: canvas.isNarrow || history.changes.length > 3 ? -24 * (at % 2) : 0,
      showarrow: false,
      font: { color },
      bgcolor: canvas.surface,
      bordercolor: color,
      borderpad: 3,
    });
    return { annotation, shape: rule("x", place(after), color) };
  });
  return {
    annotations: marks.map((mark) => mark.annotation),
    shapes: marks.map((mark) => mark.shape),
  };
}

/**
 * Notes from before the first run are left out. Along a label, a note stands at the next run.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {Place} [placeByLabel]
 */
function noteMarks(canvas, { observations: runs, notes }, placeByLabel) {
  const marks = notes.flatMap((note) => {
    const next = runs.findIndex((run) => Date.parse(run.at) >= Date.parse(note.at));
    if (runs.length === 0 || (next === 0 && runs[0].at !== note.at)) return [];
    return [{ note, x: placeByLabel?.(runs.at(next) ?? runs[0]) ?? wallClock(note.at) }];
  });
  /** @type {Trace} */
  const trace = {
    name: "note",
    mode: "markers",
    yaxis: "y2",
    x: marks.map(({ x }) => x),
    y: marks.map(() => 0.1),
    marker: { symbol: "diamond", size: 9, color: canvas.muted },
    hovertext: marks.map(({ note }) => hover(note.text, dateTime(note.at))),
  };
  /** @type {Annotation[]} */
  const annotations = marks.map(({ note, x }) => ({
    text: plain(clip(note.text, NOTE_CHARACTERS)),
    x,
    y: 0.1,
    yref: "y2",
    xanchor: "right",
    xshift: -7,
    showarrow: false,
  }));
  return { trace, annotations, shapes: marks.map(({ x }) => rule("x", x, canvas.border, "dot")) };
}
