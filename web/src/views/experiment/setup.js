// The set-up tab: the experiment's text as it was submitted, and its provenance.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { MISSING } from "../../model/format.js";
import { highlight } from "../../ui/highlight.js";
import { card, codeBlock, emptyState, factList } from "../../ui/layout.js";
import { provenanceValue } from "../../ui/provenance.js";

/** @param {Api["Report"]} report */
export function setupTab({ id, provenances }) {
  const source = resource("/experiments/{id}/source", { id }).need();
  return h(
    "div.columns",
    card("As submitted", codeBlock("the experiment", source, highlight(source))),
    card("Provenance", provenanceList(provenances)),
  );
}

/**
 * Lists each entry of the provenance, with every distinct value that a launch recorded for it.
 * @param {Api["Report"]["provenances"]} provenances
 */
function provenanceList(provenances) {
  const names = [...new Set(provenances.flatMap(Object.keys))];
  if (names.length === 0) {
    return emptyState("Nothing is recorded.", "Each launch records where and how it ran.");
  }
  const distinctValues = (/** @type {string} */ name) => {
    const values = new Set(provenances.map((provenance) => provenance[name] ?? MISSING));
    return [...values].map((value) => h("div", provenanceValue(name, value)));
  };
  return factList(names.map((name) => [name, distinctValues(name)]));
}
