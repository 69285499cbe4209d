// Taking an experiment's observations out of histories, and putting them back.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links } from "../../core/router.js";
import { session } from "../../core/session.js";
import { button } from "../../ui/buttons.js";
import { selectOptions } from "../../ui/controls.js";
import { askInDialog, field } from "../../ui/forms.js";
import { applyChange, showMessage } from "../../ui/messages.js";

/** @type {import("../../ui/controls.js").Option[]} */
const SCOPES = [
  ["one", "this series"],
  ["all", "every series"],
];

/** The most series that a notice links to. */
const LINKED_SERIES = 5;

/**
 * Asks for a reason, and excludes an experiment from every series.
 * @param {number} experimentId
 * @param {number} [seriesId] If it is given, the user can limit the exclusion to this series.
 */
export function askExclusion(experimentId, seriesId) {
  const reasonInput = h("input", {
    name: "reason",
    required: true,
    placeholder: "a backup was running",
  });
  const paramsFor = (/** @type {string} */ scope) => ({
    id: experimentId,
    series: scope === "one" ? seriesId : undefined,
  });
  /** @type {import("../../ui/forms.js").Question} */
  const question = {
    title: `Exclude experiment ${experimentId}`,
    text: "It stays on the charts, and no longer counts for levels or alerts.",
    fields: [
      field("Reason", reasonInput),
      seriesId && field("From", h("select", { name: "scope" }, selectOptions(SCOPES))),
    ],
    verb: "Exclude",
    dryRun: ({ scope }) => call("get", "/dry-run/exclude/{id}", paramsFor(scope)),
    dryRunField: "scope",
  };
  askInDialog(question, async ({ reason, scope }) => {
    await call("put", "/experiments/{id}/exclusion", paramsFor(scope), { reason });
    showMessage("Excluded.");
  });
}

/**
 * Undoes the exclusion that keeps an experiment out of a series. If that was one from every
 * series, all of it is undone.
 * @param {number} experimentId
 * @param {number} seriesId
 */
export async function restoreToHistories(experimentId, seriesId) {
  const exclusions = await call("get", "/experiments/{id}/exclusion", { id: experimentId });
  if (isFromEverySeries(exclusions)) return restoreToEverySeries(experimentId);
  const params = { id: experimentId, series: seriesId };
  await applyChange(call("delete", "/experiments/{id}/exclusion", params), "Restored.");
}

/** @param {number} id */
async function restoreToEverySeries(id) {
  const restoring = call("delete", "/experiments/{id}/exclusion", { id });
  await applyChange(restoring, "Restored to every series.");
}

/** @param {Api["Exclusions"]} exclusions */
function isFromEverySeries({ series, excluded }) {
  return excluded.length === series && reasonsOf(excluded).length === 1;
}

/** @param {Api["ExcludedObservation"][]} excluded */
function reasonsOf(excluded) {
  return [...new Set(excluded.map(({ reason }) => reason))];
}

/**
 * Draws where and why an experiment is excluded, or nothing if it counts everywhere.
 * @param {number} id
 */
export function exclusionNotice(id) {
  const exclusions = resource("/experiments/{id}/exclusion", { id }).data;
  if (!exclusions?.excluded.length) return null;
  const { series, excluded } = exclusions;
  const isPartial = excluded.length < series;
  const scope = isPartial ? `${excluded.length} of its ${series} series` : "every series";
  return h(
    "div.callout.stack",
    h(
      "p",
      h("strong", `This experiment is excluded from ${scope}: `),
      `${reasonsOf(excluded).join("; ")}. It counts for no level or alert there, and is no baseline for a gate.`,
    ),
    isPartial && seriesLinks(excluded),
    session.mayWrite &&
      h(
        "div.row",
        button("Restore to histories", () => restoreToEverySeries(id)),
      ),
  );
}

/** @param {Api["ExcludedObservation"][]} excluded */
function seriesLinks(excluded) {
  const shownLinks = excluded
    .slice(0, LINKED_SERIES)
    .map(({ series, label, metric }) =>
      h("a", { href: links.series(series) }, `${label}, ${metric}`),
    );
  const hiddenCount = excluded.length - shownLinks.length;
  return h("div.dotted", shownLinks, hiddenCount > 0 && h("span", `and ${hiddenCount} more`));
}
