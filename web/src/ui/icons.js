import { h } from "../core/dom.js";

/** Strokes on a grid of 16 by 16. */
const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  stop: "M4 4h8v8H4z",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3.2l2 1.3",
  spinner: "M8 2a6 6 0 106 6",
  again: "M13 8a5 5 0 11-1.8-3.85M11.8 1.8v2.8H9",
  edit: "M3 13l.6-3L11 2.6 13.4 5 6 12.4z",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  upload: "M8 10.5v-8M4.8 5.5L8 2.3l3.2 3.2M3 13.5h10",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  compare: "M2.5 5h10L10 2.5M13.5 11h-10L6 13.5",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  right: "M3 8h10M9 4l4 4-4 4",
  chevron: "M4.5 6.5L8 10l3.5-3.5",
  equal: "M3.5 6h9M3.5 10h9",
  question: "M5.5 5.8a2.5 2.5 0 113.7 2.2C8.4 8.5 8 9 8 9.8M8 12.5v.1",
  warning: "M8 2.2l6.3 11.1H1.7zM8 6.5v3M8 11.4v.1",
  history: "M2 11l3-1 2.5 1L9 5l2.5 1L14 4.5",
  sun: "M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  moon: "M13.5 9.5a5.8 5.8 0 11-7-7 5.2 5.2 0 007 7z",
  bin: "M2.8 4.5h10.4M6 4.5v-2h4v2M4.2 4.5l.6 9h6.4l.6-9",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return h(
    `svg.icon.${name}`,
    { viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
}
