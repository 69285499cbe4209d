// One value of a launch's provenance.

import { h } from "../core/dom.js";
import { codeBlock } from "./layout.js";

/**
 * Draws a value as text, but folds a build's log away, since it runs over many lines.
 * @param {string} name
 * @param {string} value
 */
export function provenanceValue(name, value) {
  if (name !== "build_log") return value;
  return h("details", h("summary", "Show the log"), codeBlock("the build's log", value));
}
