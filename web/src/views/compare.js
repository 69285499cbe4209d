// Any two experiments, or two variants.

import { download } from "../core/api.js";
import { h, typed } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { choose, hrefWith, route } from "../core/router.js";
import { dateTime } from "../model/format.js";
import { present } from "../model/results.js";
import { gateBadge } from "../ui/badges.js";
import { chosenNumber, linkButton, picker } from "../ui/controls.js";
import { prose } from "../ui/feedback.js";
import { empty, pageHeader, section } from "../ui/layout.js";
import { comparisonCards } from "./comparisons.js";
import { downloadMenu } from "./experiment/actions.js";

/** The newest experiments that a side offers. A search reaches the others. */
const MOST_OFFERED = 200;

export function compareView() {
  const { baseline_variant, candidate_variant, metric, fail_if_slower } = route().query;
  const [baseline, candidate] = [chosenNumber("baseline"), chosenNumber("candidate")];
  const params =
    baseline && candidate
      ? { baseline, candidate, baseline_variant, candidate_variant, metric, fail_if_slower }
      : undefined;
  const swapped = hrefWith({
    baseline: candidate,
    candidate: baseline,
    baseline_variant: candidate_variant,
    candidate_variant: baseline_variant,
  });
  const save = (/** @type {string} */ file, /** @type {Api["Format"]} */ format) =>
    params && download(file, "get", "/compare", { ...params, format });
  const advice = "Or choose one experiment on both sides, and two of its variants.";
  return [
    pageHeader("Compare", {
      actions: params && [
        linkButton("Swap sides", swapped, { icon: "compare" }),
        downloadMenu(`compare-${baseline}-${candidate}`, save),
      ],
    }),
    h(
      "section.card",
      { "aria-label": "Sides" },
      h("div.controls", side("Baseline", baseline), side("Candidate", candidate), rules(candidate)),
    ),
    params
      ? section(() => outcome(resource("/compare", params).need()))
      : h(
          "div.card",
          empty("Choose a baseline and a candidate.", advice, candidate && previousRun(candidate)),
        ),
  ];
}

/** Offers the last experiment of the same name as the baseline. @param {number} id */
function previousRun(id) {
  const { name } = resource("/experiments/{id}", { id }).data ?? {};
  const earlier = name ? resource("/experiments", { search: name, before: id }).data : undefined;
  const found = earlier?.experiments.find((own) => own.name === name);
  return (
    found &&
    linkButton(`Take #${found.id}, its previous run`, hrefWith({ baseline: found.id }), {
      look: "primary",
    })
  );
}

/** @param {string} title @param {number | undefined} id */
function side(title, id) {
  const name = title.toLowerCase();
  const search = route().query.search;
  const listed = resource("/experiments", { search, limit: MOST_OFFERED }).data?.experiments ?? [];
  const report = id ? resource("/experiments/{id}/report", { id }).data : undefined;
  const offered = report && !listed.some((own) => own.id === id) ? [report, ...listed] : listed;
  /** @type {import("../ui/controls.js").Option[]} */
  const options = offered.map((own) => {
    const labels = Object.values(own.labels).slice(0, 2);
    return [own.id, [`#${own.id} ${own.name}`, ...labels, dateTime(own.submitted_at)].join(" · ")];
  });
  const variants = [...new Set(present(report?.points.map(({ variant }) => variant) ?? []))];
  return h(
    "div.side",
    { key: name },
    picker(title, name, [["", "Choose an experiment"], ...options], id ?? "", {
      [`${name}_variant`]: null,
      page: null,
    }),
    variants.length > 0 &&
      picker(`${title} variant`, `${name}_variant`, [["", "all"], ...variants]),
  );
}

/** @param {number | undefined} candidate */
function rules(candidate) {
  const report = candidate
    ? resource("/experiments/{id}/report", { id: candidate }).data
    : undefined;
  const metrics = new Set(
    report?.kernels.flatMap((kernel) => kernel.metrics.map(({ name }) => name)),
  );
  /** @param {string} label @param {string} name @param {string} placeholder */
  const input = (label, name, placeholder) => {
    const onchange = (/** @type {Event} */ event) => choose({ [name]: typed(event).trim() });
    return h(
      "label.control",
      h("span", label),
      h("input", { size: 12, placeholder, value: route().query[name] ?? "", onchange }),
    );
  };
  return [
    picker("Metric", "metric", [["", "primary"], ...metrics]),
    input("Fail if slower by", "fail_if_slower", "such as 5%"),
    input("Search the lists", "search", "name or label"),
  ];
}

/** @param {Api["CompareReport"]} report */
function outcome({ id, answer, gate, comparisons, contrast }) {
  const isBad = comparisons.some(({ verdict }) => verdict === "slower");
  return [
    h(
      `section.card.answer${isBad ? ".bad" : ""}`,
      { "aria-label": "Answer" },
      h("p", prose(answer), " ", gateBadge(gate)),
    ),
    comparisonCards(id, comparisons, contrast),
  ];
}
