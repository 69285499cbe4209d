// What made an alert's change: the code or the machine, and which commit.

import { h } from "../../core/dom.js";
import { href } from "../../core/router.js";
import { shortHash } from "../../model/format.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";

const HEADLINES = {
  code: "It is the code.",
  machine: "It is the machine.",
  both: "It is both the code and the machine.",
};

/**
 * Gives the blame with the commits that are known, as in "blame: code 1a2b3c4d5e".
 * @param {Api["Alert"]} alert
 */
export function blameInBrief({ blame, culprits }) {
  const commits = culprits.flatMap(({ commit }) => (commit ? shortHash(commit) : []));
  return ["blame:", blame, ...commits].join(" ");
}

/** @param {Api["Alert"]} alert */
export function blameCard(alert) {
  const { blame, blame_reason: reason, is_under_investigation: isUnderWay } = alert;
  if (!reason) return null;
  const withoutBlame = isUnderWay ? "It is not known yet." : "It is not known.";
  const link = (/** @type {number | null | undefined} */ id, /** @type {string} */ text) =>
    id ? h("a", { href: href(`/experiments/${id}`) }, `${text} #${id}`) : null;
  return card(
    "Blame",
    [
      h("strong", blame ? HEADLINES[blame] : withoutBlame),
      alert.culprits.map(culpritLine),
      h("p", prose(reason)),
    ],
    h("span.dotted", link(alert.trial, "Trial"), link(alert.bisection, "Bisection")),
  );
}

/** @param {Api["Culprit"]} culprit */
function culpritLine({ commit, subject, candidates }) {
  if (!commit) return h("p", `One of ${candidates.length} commits`);
  return h("p", h("code", shortHash(commit)), " ", h("strong", subject ?? ""));
}
