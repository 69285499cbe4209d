// The menu that saves a report in each of its formats.

import { button, menu } from "./buttons.js";

/** @type {{title: string, format: Api["Format"], extension: string}[]} */
const FORMATS = [
  { title: "HTML report", format: "html", extension: "html" },
  { title: "CSV", format: "csv", extension: "csv" },
  { title: "JSON", format: "json", extension: "json" },
  { title: "Markdown", format: "markdown", extension: "md" },
  { title: "LaTeX table", format: "latex", extension: "tex" },
  { title: "JUnit XML", format: "junit", extension: "xml" },
];

/**
 * Draws a menu with an item for each format of a report.
 * @param {string} baseName The file's name, without an extension.
 * @param {(fileName: string, format: Api["Format"]) => unknown} save
 * @param {Child} [extraItems]
 */
export function downloadMenu(baseName, save, extraItems) {
  const formatItems = FORMATS.map(({ title, format, extension }) =>
    button(title, () => save(`${baseName}.${extension}`, format)),
  );
  return menu("Download", [formatItems, extraItems], "download");
}
