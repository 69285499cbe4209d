// Why a point is slower or faster: the sentence, both sides as stacked bars, and each part.

import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { capitalise, interval, MISSING, quantity, times } from "../../model/format.js";
import { badness } from "../../model/results.js";
import { chosenNumber, picker } from "../../ui/controls.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { table } from "../../ui/table.js";
import { partName, stackedBars, sum } from "./bars.js";

/** The most comparisons that the picker offers. A point's own page has that of any other. */
const MOST_OFFERED = 200;

/**
 * @param {string} title
 * @param {Api["Explanation"] | null | undefined} explanation
 * @param {Child} [aside]
 */
export function explanationCard(title, explanation, aside) {
  if (!explanation) return null;
  const { sentence, parts } = explanation;
  const content = [
    h("p", h("strong", prose(capitalise(sentence)))),
    parts.length > 0 && [
      sideBars(parts),
      partsTable(title, parts),
      h(
        "p.muted",
        "Times are those of the mean rank, in extra launches that count as no sample. " +
          "Points are percentage points of the baseline's time. " +
          "The sentence counts uneven work and the waiting for it apart, so its points can be fewer.",
      ),
    ],
  ];
  return card(title, content, aside);
}

/**
 * Explains the comparison that the address asks for, or else the worst that has an explanation.
 * @param {number} candidateId
 * @param {Api["Comparison"][]} comparisons
 */
export function comparisonExplanationCard(candidateId, comparisons) {
  const explained = comparisons
    .filter(({ explanation }) => explanation)
    .toSorted((a, b) => badness(b) - badness(a))
    .slice(0, MOST_OFFERED);
  const chosen = explained[chosenNumber("why") ?? 0] ?? explained[0];
  if (!chosen) return null;
  /** @type {import("../../ui/controls.js").Option[]} */
  const options = explained.map(({ label, metric }, index) => [index, `${label}: ${metric}`]);
  const aside = h(
    "div.controls",
    explained.length > 1 && picker("Explain", "why", options, explained.indexOf(chosen)),
    h("a", { href: links.point(candidateId, chosen.point) }, "Time by rank"),
  );
  return explanationCard("Why", chosen.explanation, aside);
}

/** @param {Api["Part"][]} parts */
function sideBars(parts) {
  const bar = (/** @type {"baseline" | "candidate"} */ side) => {
    const values = parts.map((part) => part[side]);
    return { label: capitalise(side), values, text: quantity(sum(values), "s") };
  };
  const names = parts.map(({ name }) => name);
  return stackedBars(names, [bar("baseline"), bar("candidate")]);
}

/**
 * @param {string} title
 * @param {Api["Part"][]} parts
 */
function partsTable(title, parts) {
  const ratio = (/** @type {number | null | undefined} */ value) =>
    value ? times(value) : MISSING;
  /** @type {import("../../ui/table.js").Columns<Api["Part"]>} */
  const columns = [
    { title: "Part", cell: (part) => partName(part.name, parts.indexOf(part)) },
    { title: "Points", look: "number", cell: ({ points }) => h("strong", signed(points.value)) },
    {
      title: "95% interval",
      look: "number",
      cell: ({ points }) => h("span.muted", interval(points, signed)),
    },
    { title: "Baseline", look: "number", cell: (part) => quantity(part.baseline, "s") },
    { title: "Candidate", look: "number", cell: (part) => quantity(part.candidate, "s") },
    { title: "Calls", look: "number", cell: (part) => ratio(part.count_ratio) },
    { title: "Bytes", look: "number", cell: (part) => ratio(part.bytes_ratio) },
  ];
  return table(`${title}: parts of the difference`, columns, parts);
}

/** @param {number} points */
function signed(points) {
  const size = Math.abs(points).toFixed(1);
  if (size === "0.0") return size;
  return `${points < 0 ? "−" : "+"}${size}`;
}
