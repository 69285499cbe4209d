// Draws TOML in colours, with the place of an error marked.

import { h } from "../core/dom.js";

/** A text with more characters is left plain, so that typing stays quick. */
const LONGEST_COLOURED_TEXT = 50_000;

/** The first pattern that matches wins. A group's name is the colour's name in the style sheet. */
const TOKEN_PATTERNS = [
  /(?<comment>#.*)/,
  /(?<table>^\s*\[\[?[\w."' -]+\]\]?\s*(?=#|$))/,
  /(?<string>"(?:[^"\\]|\\.)*"|'[^']*')/,
  /(?<key>[\w.-]+(?=\s*=))/,
  /(?<number>[\w.+-]+)/,
  // Spaces and punctuation get no colour.
  /[^#"'\w]+|./,
];
const TOKEN = new RegExp(TOKEN_PATTERNS.map(({ source }) => source).join("|"), "g");

/**
 * Draws TOML as one element for each line. If a problem names a line, its place is marked.
 * @param {string} source
 * @param {Partial<Api["Problem"]>} [problem]
 */
export function highlight(source, problem) {
  const drawText = source.length > LONGEST_COLOURED_TEXT ? String : colouredTokens;
  return source.split("\n").map((line, index) => {
    if (problem?.line === index + 1) return faultyLine(line, problem, drawText);
    return h("span.line", drawText(line), "\n");
  });
}

/**
 * Draws a line with a problem's place marked. Without a length, the mark runs to the line's end.
 * @param {string} line
 * @param {Partial<Api["Problem"]>} problem
 * @param {(text: string) => Child} drawText
 */
function faultyLine(line, problem, drawText) {
  const characters = [...line];
  const start = (problem.column ?? 1) - 1;
  const end = start + (problem.length || characters.length);
  const before = characters.slice(0, start).join("");
  const fault = characters.slice(start, end).join("");
  const after = characters.slice(end).join("");
  return h("span.line.faulty", drawText(before), h("mark", fault), drawText(after), "\n");
}

/** @param {string} line */
function colouredTokens(line) {
  return [...line.matchAll(TOKEN)].map((match) => {
    const [token] = match;
    const groups = match.groups ?? {};
    const kind = Object.keys(groups).find((name) => groups[name]);
    return kind ? h(`span.toml-${kind}`, token) : token;
  });
}
