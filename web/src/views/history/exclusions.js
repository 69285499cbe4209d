// Taking an experiment's observations out of histories, and putting them back.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { selectOptions } from "../../ui/controls.js";
import { askInDialog, field } from "../../ui/forms.js";
import { applyChange, showMessage } from "../../ui/messages.js";

/** @type {import("../../ui/controls.js").Option[]} */
const SCOPES = [
  ["one", "this series"],
  ["all", "every series"],
];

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
  const question = {
    title: `Exclude experiment ${experimentId}`,
    text: "It stays on the charts, and no longer counts for levels or alerts.",
    fields: [
      field("Reason", reasonInput),
      seriesId && field("From", h("select", { name: "scope" }, selectOptions(SCOPES))),
    ],
    verb: "Exclude",
  };
  askInDialog(question, async ({ reason, scope }) => {
    const params = { id: experimentId, series: scope === "one" ? seriesId : undefined };
    await call("put", "/experiments/{id}/exclusion", params, { reason });
    showMessage("Excluded.");
  });
}

/**
 * Ends an experiment's exclusion from one series, or from all of them if none is given.
 * @param {number} experimentId
 * @param {number} [seriesId]
 */
export function restoreToHistories(experimentId, seriesId) {
  const params = { id: experimentId, series: seriesId };
  return applyChange(call("delete", "/experiments/{id}/exclusion", params), "Restored.");
}
