// Draws the service's sentences.

import { h } from "../core/dom.js";
import { capitalise } from "../model/format.js";

/**
 * Draws a text, with what stands between backticks as code. The service writes names that way.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]*)`/).map((part, index) => {
    const isCode = index % 2 === 1;
    return isCode ? h("code", part) : part;
  });
}

/**
 * Draws what went wrong, with its line and the advice for it where the problem has them.
 * @param {import("../core/api.js").Problem} problem
 */
export function problemText(problem) {
  const { detail = "", help, line } = problem.details;
  const headline = line ? `Line ${line}: ${detail}` : capitalise(detail);
  return [h("strong", prose(headline)), help && h("span.help", prose(capitalise(help)))];
}
