// A series' latest values in plain SVG, so that a grid of them needs no chart library.

import { h } from "../core/dom.js";
import { extent, present } from "../model/results.js";

const [WIDTH, HEIGHT, MARGIN] = [240, 48, 5];

/** The height covers at least this share of the values, so that a steady series looks steady. */
const LEAST_SPAN = 0.2;

/** @param {(number | null)[]} values The oldest first. A null is marked as a gap. */
export function sparkline(values) {
  const [least, most] = extent(present(values));
  const middle = (least + most) / 2;
  const span = Math.max(most - least, Math.abs(middle) * LEAST_SPAN) || 1;
  const x = (/** @type {number} */ index) =>
    WIDTH -
    MARGIN -
    ((values.length - 1 - index) * (WIDTH - 2 * MARGIN)) / Math.max(1, values.length - 1);
  const y = (/** @type {number} */ value) =>
    HEIGHT / 2 - ((value - middle) / span) * (HEIGHT - 2 * MARGIN);

  const places = present(
    values.map((value, index) => (value == null ? null : `${x(index)},${y(value)}`)),
  );
  const gaps = values.map((value, index) => (value == null ? `M${x(index)},${HEIGHT}v-8` : ""));
  return h(
    "svg.sparkline",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": true },
    h("polyline", { points: places.join(" ") }),
    places.length > 0 && h("path.latest", { d: `M${places.at(-1)}h0` }),
    h("path.gaps", { d: gaps.join("") }),
  );
}
