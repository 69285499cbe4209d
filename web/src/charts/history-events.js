// What a history chart marks beside its values: changes, an alert, new provenance and notes.

import { links, route } from "../core/router.js";
import { clip, dateTime, MISSING } from "../model/format.js";
import { changeText, observationsAround } from "../model/results.js";
import { inLanes, laneCount, textWidth } from "./labels.js";
import { referenceLine } from "./marks.js";
import { escapeMarkup, hoverText } from "./text.js";
import { faded } from "./theme.js";

const NOTE_CHARACTERS = 24;

/** Heights on the chart's rail, as shares of the chart's height. */
const PROVENANCE_HEIGHT = 0.02;
const NOTE_HEIGHT = 0.1;

/** The least pixels that a chart has for its values, under the lanes that hold the labels. */
export const PLOT_HEIGHT = 280;
const LANE_HEIGHT = 28;
const MOST_LANES = 3;

/** The pixels that a label's frame adds to its text. */
const FRAME_WIDTH = 10;

/** The pixels between a note's diamond and its text. */
const NOTE_OFFSET = 8;

/** @typedef {import("./history-scales.js").XScale} XScale */
/** @typedef {XScale["positionOf"]} PositionOf */

/**
 * Draws each change as a vertical line, which is dotted if the change was undone. Its label links
 * to the two levels and the two runs beside it. Where labels find no room, those of the smallest
 * changes are left out.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {XScale} xScale
 */
export function changeMarks(canvas, history, xScale) {
  const { by, limit } = route().query;
  const query = { metric: history.series.metric, series: history.series.id, by, limit };
  const marks = history.changes.map((change, place) => {
    const { before, after } = observationsAround(history, change);
    const text = changeText(change);
    return {
      text,
      href: links.compare(before.experiment, after.experiment, query),
      x: xScale.positionOf(after),
      centre: xScale.pixelOf(after),
      width: textWidth(canvas, text, "bold") + FRAME_WIDTH,
      color: change.direction === "slower" ? canvas.bad : canvas.good,
      size: Math.abs(Math.log(change.ratio ?? Infinity)),
      isHeadline: after.experiment === history.series.headline?.experiment,
      undoneAt: history.standings[place].undone_at,
    };
  });
  const byImportance = marks.toSorted(
    (first, second) =>
      Number(second.isHeadline) - Number(first.isHeadline) || second.size - first.size,
  );
  const labels = inLanes(byImportance, xScale.length, MOST_LANES);
  const annotations = labels.map(
    ({ text, href, x, color, undoneAt, lane, shift }) =>
      /** @type {Annotation} */ ({
        name: href,
        text: undoneAt ? text : `<b>${text}</b>`,
        hovertext: hoverText(
          "Compare the levels and the runs on either side",
          undoneAt && `Undone on ${dateTime(undoneAt)}`,
        ),
        x,
        xanchor: "center",
        xshift: shift,
        y: 1,
        yref: "paper",
        yanchor: "top",
        yshift: -lane * LANE_HEIGHT,
        showarrow: false,
        font: { color },
        bgcolor: canvas.surface,
        bordercolor: undoneAt ? faded(color, 0.4) : color,
        borderpad: 3,
      }),
  );
  const headroom = laneCount(labels) * LANE_HEIGHT;
  const heightUnder = (/** @type {number} */ pixels) => 1 - pixels / (PLOT_HEIGHT + headroom);
  // A line ends behind its own label, so that it is not taken for that of another.
  const shapes = marks.map(({ href, x, color, undoneAt }) => {
    const label = labels.find((placed) => placed.href === href);
    return {
      ...referenceLine("x", x, faded(color, 0.6), undoneAt ? "dot" : "solid"),
      y1: heightUnder(label ? (label.lane + 0.4) * LANE_HEIGHT : headroom),
    };
  });
  return { annotations, shapes, headroom, valueDomain: [0, heightUnder(headroom)] };
}

/**
 * Circles the observation that an alert starts with. Without an alert, the trace is empty.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {{positionOf: PositionOf, heightOf: (value: number) => number}} scales
 * @param {number | undefined} experimentId
 * @returns {Trace}
 */
export function alertMark(canvas, { observations }, { positionOf, heightOf }, experimentId) {
  const circled = observations.filter(
    ({ experiment, value }) => experiment === experimentId && value != null,
  );
  return {
    name: "alert",
    mode: "markers",
    x: circled.map(positionOf),
    y: circled.map(({ value }) => heightOf(Number(value))),
    marker: { symbol: "circle-open", size: 18, color: canvas.text },
    hoverinfo: "skip",
  };
}

/**
 * Draws a triangle under each observation whose provenance differs from the previous one's. It
 * links to the comparison of the two.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @returns {Trace}
 */
export function provenanceMarks(canvas, { observations }, positionOf) {
  const neighbours = observations
    .slice(1)
    .map((after, index) => ({ before: observations[index], after }));
  const changed = neighbours.filter(({ after }) => after.marks.length > 0);
  return {
    name: "provenance",
    mode: "markers",
    yaxis: "y2",
    x: changed.map(({ after }) => positionOf(after)),
    y: changed.map(() => PROVENANCE_HEIGHT),
    cliponaxis: false,
    marker: { symbol: "triangle-up", size: 11, color: canvas.warn },
    hovertext: changed.map(({ after }) =>
      hoverText("Provenance changed", ...after.marks.map(differenceText)),
    ),
    customdata: changed.map(({ before, after }) =>
      links.compare(before.experiment, after.experiment),
    ),
  };
}

/** @param {Api["Difference"]} difference */
function differenceText({ name, baseline, candidate }) {
  return `${name}: ${baseline ?? MISSING} → ${candidate ?? MISSING}`;
}

/**
 * Draws each note as a diamond on a dotted line, with the start of its text where that has room.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {XScale} xScale
 */
export function noteMarks(canvas, history, xScale) {
  const placedNotes = placeNotes(history, xScale);
  /** @type {Trace} */
  const trace = {
    name: "note",
    mode: "markers",
    yaxis: "y2",
    x: placedNotes.map(({ x }) => x),
    y: placedNotes.map(() => NOTE_HEIGHT),
    marker: { symbol: "diamond", size: 9, color: canvas.muted },
    hovertext: placedNotes.map(({ note }) => hoverText(note.text, dateTime(note.at))),
  };
  const labels = placedNotes.toReversed().map(({ note, x, pixel }) => {
    const text = clip(note.text, NOTE_CHARACTERS);
    const width = textWidth(canvas, text) + 2 * NOTE_OFFSET;
    // The text stands to the left of its diamond, unless the chart ends there.
    const side = pixel < width ? 1 : -1;
    return { text, x, side, width, centre: pixel + side * (width / 2 - NOTE_OFFSET / 2) };
  });
  /** @type {Annotation[]} */
  const annotations = inLanes(labels, xScale.length, 1).map(({ text, x, side }) => ({
    text: escapeMarkup(text),
    x,
    y: NOTE_HEIGHT,
    yref: "y2",
    xanchor: side < 0 ? "right" : "left",
    xshift: side * NOTE_OFFSET,
    showarrow: false,
    bgcolor: canvas.surface,
  }));
  const shapes = placedNotes.map(({ x }) => referenceLine("x", x, canvas.border, "dot"));
  return { trace, annotations, shapes };
}

/**
 * Gives each note its place along x, and leaves out those from before the first observation. Along
 * a label, a note stands at the next observation, or at the last one if none follows.
 * @param {Api["History"]} history
 * @param {XScale} xScale
 */
function placeNotes({ observations, notes }, { isTime, positionOf, pixelOf }) {
  if (observations.length === 0) return [];
  return notes.flatMap((note) => {
    const nextObservation = observations.find(({ at }) => Date.parse(at) >= Date.parse(note.at));
    const isBeforeFirst = nextObservation === observations[0] && nextObservation.at !== note.at;
    if (isBeforeFirst) return [];
    const dated = isTime ? note : (nextObservation ?? observations[observations.length - 1]);
    return { note, x: positionOf(dated), pixel: pixelOf(dated) };
  });
}
