// Where an experiment ran, and with which MPI.

import { h } from "../../core/dom.js";
import { clip } from "../../model/format.js";
import { withoutMissing } from "../../model/results.js";

const FACT_CHARACTERS = 100;

/**
 * Draws an experiment's machines and MPI versions. A program does not report its MPI library, so
 * the version of its starter stands in.
 * @param {Api["Report"]} report
 */
export function originFacts({ points, provenances }) {
  const machines = points.map(({ machine }) => machine);
  const libraries = provenances.map(({ mpi_library: library, starter }) => library ?? starter);
  // What follows a library's version is its packager and its date.
  const versions = withoutMissing(libraries).map((library) => library.split(/[,\n]/)[0]);
  return [fact("machine ", machines), fact("", versions)];
}

/**
 * @param {string} lead
 * @param {string[]} values
 */
function fact(lead, values) {
  const text = [...new Set(values)].join(", ");
  return text && h("span", lead + clip(text, FACT_CHARACTERS));
}
