// TOML in colours, a line to an element, with the place of an error marked.

import { h } from "../core/dom.js";

/** Longer text is left plain, so that typing stays quick. */
const MOST_COLOURED = 50_000;

const TOKEN =
  /(?<comment>#.*)|(?<table>^\s*\[\[?[\w."' -]+\]\]?\s*(?=#|$))|(?<string>"(?:[^"\\]|\\.)*"|'[^']*')|(?<key>[\w.-]+(?=\s*=))|(?<number>[\w.+-]+)|[^#"'\w]+|./g;

/** @param {string} source @param {Partial<Api["Problem"]>} [problem] */
export function highlight(source, problem) {
  const colour = source.length > MOST_COLOURED ? String : tokens;
  return source.split("\n").map((text, index) => {
    if (problem?.line !== index + 1) return h("span.line", colour(text), "\n");
    const characters = [...text];
    const start = (problem.column ?? 1) - 1;
    const end = start + (problem.length || characters.length);
    const part = (/** @type {number} */ from, /** @type {number} */ to) =>
      characters.slice(from, to).join("");
    const marked = h("mark", part(start, end));
    return h("span.line.faulty", colour(part(0, start)), marked, colour(part(end, Infinity)), "\n");
  });
}

/** @param {string} line */
function tokens(line) {
  return [...line.matchAll(TOKEN)].map((match) => {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0];
    return kind ? h(`span.toml-${kind}`, match[0]) : match[0];
  });
}
