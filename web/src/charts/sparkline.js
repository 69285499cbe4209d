// A series' latest values in plain SVG, so that a grid of them needs no chart library.

import { h } from "../core/dom.js";
import { fenceOf } from "../model/history.js";
import { extent, withoutMissing } from "../model/results.js";

const WIDTH = 240;
const HEIGHT = 48;
const MARGIN = 5;

/** The height covers at least this share of the values, so that a steady series looks steady. */
const LEAST_SPAN = 0.2;

/**
 * Draws values as a line that ends in a dot. A missing value gets a tick at the foot instead, and
 * a stray one runs into the edge.
 * @param {(number | null)[]} values The oldest first.
 */
export function sparkline(values) {
  const measured = withoutMissing(values);
  const bounds = fenceOf(measured);
  const isUsual = (/** @type {number} */ value) => bounds.least <= value && value <= bounds.most;
  const { least, most } = extent(measured.filter(isUsual));
  const middle = (least + most) / 2;
  const span = Math.max(most - least, Math.abs(middle) * LEAST_SPAN) || 1;
  const lastIndex = values.length - 1;

  const vertices = [];
  const gapTicks = [];
  for (const [index, value] of values.entries()) {
    // Measuring from the right puts a lone value where the latest one always is.
    const fromRight = ((lastIndex - index) * (WIDTH - 2 * MARGIN)) / Math.max(1, lastIndex);
    const x = WIDTH - MARGIN - fromRight;
    if (value == null) {
      gapTicks.push(`M${x},${HEIGHT}v-8`);
    } else {
      const y = HEIGHT / 2 - ((value - middle) / span) * (HEIGHT - 2 * MARGIN);
      vertices.push(`${x},${Math.max(0, Math.min(y, HEIGHT))}`);
    }
  }
  return h(
    "svg.sparkline",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": true },
    h("polyline", { points: vertices.join(" ") }),
    vertices.length > 0 && h("path.latest", { d: `M${vertices.at(-1)}h0` }),
    h("path.gaps", { d: gapTicks.join("") }),
  );
}
