// Stacked bars of where time went, on one scale.

import { h } from "../../core/dom.js";
import { quantity } from "../../model/format.js";

/** The colours of computing, and of up to five calls. The small calls together are grey. */
const COLOURS = [1, 2, 3, 4, 5, 6].map((series) => `var(--series-${series})`);
const REST_COLOUR = "var(--series-7)";

/** What the service calls the small calls together. */
export const OTHER_CALLS = "other MPI calls";

/** The most parts that have a colour of their own. */
export const COLOURED_PARTS = COLOURS.length;

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {number[]} values One for each part.
 * @property {string} text What stands beside it.
 */

/**
 * @param {string} name
 * @param {number} index
 */
function colourOf(name, index) {
  return `background: ${name === OTHER_CALLS ? REST_COLOUR : COLOURS[index]}`;
}

/**
 * Draws the name of a part behind its colour.
 * @param {string} name
 * @param {number} index
 */
export function partName(name, index) {
  return h("span.part-name", h("span.swatch", { style: colourOf(name, index) }), name);
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * Draws bars below each other. The longest fills the width.
 * @param {string[]} names The parts, in the order of each bar's values.
 * @param {Bar[]} bars
 * @param {(value: number) => string} [show]
 */
export function stackedBars(names, bars, show = (seconds) => quantity(seconds, "s")) {
  const longest = Math.max(...bars.map(({ values }) => sum(values))) || 1;
  const rows = bars.map(({ label, values, text }) => {
    const titles = values.map((value, index) => `${names[index]}: ${show(value)}`);
    const segments = values.map((value, index) =>
      h("span", {
        title: titles[index],
        style: `width: ${(100 * value) / longest}%; ${colourOf(names[index], index)}`,
      }),
    );
    const description = `${label}. ${titles.join(", ")}`;
    return [
      h("span", label),
      h("div.stacked", { role: "img", "aria-label": description }, segments),
      h("span.muted", text),
    ];
  });
  return h("div.stacked-bars", rows);
}
