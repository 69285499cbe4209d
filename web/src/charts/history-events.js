// What a history chart marks beside its values: changes, an alert, new provenance and notes.

import { links } from "../core/router.js";
import { clip, dateTime, MISSING, wallClock } from "../model/format.js";
import { changeText, observationsAround } from "../model/results.js";
import { referenceLine } from "./marks.js";
import { escapeMarkup, hoverText } from "./text.js";

const NOTE_CHARACTERS = 24;

/** Heights on the chart's rail, as shares of the chart's height. */
const PROVENANCE_HEIGHT = 0.02;
const NOTE_HEIGHT = 0.1;

/**
 * Gives an observation's place along x, which is a time or an index.
 * @typedef {(observation: Api["Observation"]) => number | string} PositionOf
 */

/**
 * Draws each change as a vertical line, with a label that links to the comparison.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 */
export function changeMarks(canvas, history, positionOf) {
  // Where labels could overlap, every second one is moved down.
  const areStaggered = canvas.isNarrow || history.changes.length > 3;
  const annotations = [];
  const shapes = [];
  for (const [index, change] of history.changes.entries()) {
    const { before, after } = observationsAround(history, change);
    const x = positionOf(after);
    const color = change.direction === "slower" ? canvas.bad : canvas.good;
    const label = /** @type {Annotation} */ ({
      name: links.compare(before.experiment, after.experiment, { metric: history.series.metric }),
      text: `<b>${changeText(change)}</b>`,
      hovertext: "Compare before and after",
      x,
      y: 1,
      yref: "paper",
      yanchor: "top",
      yshift: areStaggered && index % 2 === 1 ? -24 : 0,
      showarrow: false,
      font: { color },
      bgcolor: canvas.surface,
      bordercolor: color,
      borderpad: 3,
    });
    annotations.push(label);
    shapes.push(referenceLine("x", x, color));
  }
  return { annotations, shapes };
}

/**
 * Circles the observation that an alert starts with. Without an alert, the trace is empty.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} positionOf
 * @param {number | undefined} experimentId
 * @returns {Trace}
 */
export function alertMark(canvas, { observations }, positionOf, experimentId) {
  const circled = observations.filter(
    ({ experiment, value }) => experiment === experimentId && value != null,
  );
  return {
    name: "alert",
    mode: "markers",
    x: circled.map(positionOf),
    y: circled.map(({ value }) => value ?? null),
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
 * Draws each note as a diamond on a dotted line, with the start of its text.
 * @param {Canvas} canvas
 * @param {Api["History"]} history
 * @param {PositionOf} [positionByOrder] Is given when x runs along a label, and not along time.
 */
export function noteMarks(canvas, history, positionByOrder) {
  const placedNotes = placeNotes(history, positionByOrder);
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
  /** @type {Annotation[]} */
  const annotations = placedNotes.map(({ note, x }) => ({
    text: escapeMarkup(clip(note.text, NOTE_CHARACTERS)),
    x,
    y: NOTE_HEIGHT,
    yref: "y2",
    xanchor: "right",
    xshift: -7,
    showarrow: false,
  }));
  const shapes = placedNotes.map(({ x }) => referenceLine("x", x, canvas.border, "dot"));
  return { trace, annotations, shapes };
}

/**
 * Gives each note its place along x, and leaves out those from before the first observation. Along
 * a label, a note stands at the next observation, or at the last one if none follows.
 * @param {Api["History"]} history
 * @param {PositionOf} [positionByOrder]
 */
function placeNotes({ observations, notes }, positionByOrder) {
  if (observations.length === 0) return [];
  return notes.flatMap((note) => {
    const nextObservation = observations.find(({ at }) => Date.parse(at) >= Date.parse(note.at));
    const isBeforeFirst = nextObservation === observations[0] && nextObservation.at !== note.at;
    if (isBeforeFirst) return [];
    if (!positionByOrder) return { note, x: wallClock(note.at) };
    return { note, x: positionByOrder(nextObservation ?? observations[observations.length - 1]) };
  });
}
