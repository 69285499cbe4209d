// Lays out labels along a chart, so that none covers another or leaves the chart.

/** The least pixels between two labels. */
const GAP = 4;

const FONT_SIZE = 12;

/** @type {CanvasRenderingContext2D | null | undefined} */
let measuringContext;

/**
 * Measures a label in pixels.
 * @param {Canvas} canvas
 * @param {string} text
 * @param {"normal" | "bold"} [weight]
 */
export function textWidth(canvas, text, weight = "normal") {
  measuringContext ??= document.createElement("canvas").getContext("2d");
  if (!measuringContext) return text.length * FONT_SIZE;
  measuringContext.font = `${weight} ${FONT_SIZE}px ${canvas.font}`;
  return measuringContext.measureText(text).width;
}

/**
 * Gives each label a lane, and a shift in pixels that keeps it within the length. A label for which
 * no lane has room is left out.
 * @template {{centre: number, width: number}} Label
 * @param {Label[]} labels The most important first.
 * @param {number} length In pixels. It may be too short, since labels then only lie further apart.
 * @param {number} mostLanes
 * @returns {(Label & {lane: number, shift: number})[]}
 */
export function inLanes(labels, length, mostLanes) {
  /** @type {{start: number, end: number}[][]} */
  const lanes = Array.from({ length: mostLanes }, () => []);
  return labels.flatMap((label) => {
    const start = Math.max(0, Math.min(label.centre - label.width / 2, length - label.width));
    const end = start + label.width;
    const lane = lanes.findIndex((taken) =>
      taken.every((other) => other.end + GAP <= start || end + GAP <= other.start),
    );
    if (lane < 0 || label.width > length) return [];
    lanes[lane].push({ start, end });
    return { ...label, lane, shift: start + label.width / 2 - label.centre };
  });
}

/** @param {{lane: number}[]} placedLabels */
export function laneCount(placedLabels) {
  return Math.max(0, ...placedLabels.map(({ lane }) => lane + 1));
}
