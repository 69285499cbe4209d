// What the inbox and an alert's own page both show of an alert.

import { call } from "../../core/api.js";
import { session } from "../../core/session.js";
import { badge } from "../../ui/badges.js";
import { button } from "../../ui/buttons.js";
import { applyChange } from "../../ui/messages.js";

/**
 * Draws what an alert is about: a change with its direction, a failure, an outlier or a miss.
 * @param {Api["Alert"]} alert
 */
export function alertKindBadge({ kind, series }) {
  if (kind === "change") return badge(series[0]?.change?.direction ?? kind);
  if (kind === "requirement") return badge("missed", "misses a requirement");
  return badge("failed", kind === "failure" ? "fails" : "stands out");
}

/**
 * Draws what the history says of an alert, what a person said, and whether a webhook fails.
 * @param {Api["Alert"]} alert
 */
export function alertStateBadges({ finding, answer, failed_calls: failedCalls }) {
  return [
    badge(finding),
    answer && badge(answer),
    failedCalls.length > 0 && badge("failed", "webhook fails"),
  ];
}

/**
 * Draws the buttons that answer an alert, as far as its state and the token allow.
 * @param {Api["Alert"]} alert
 * @param {string} [look]
 */
export function alertButtons({ id, state }, look) {
  if (!session.mayWrite) return null;
  const isOpen = state === "provisional" || state === "confirmed";
  const canBeAccepted = isOpen || state === "acknowledged";
  const acknowledge = () =>
    applyChange(call("post", "/alerts/{id}/acknowledge", { id }), "Acknowledged.");
  const accept = () => applyChange(call("post", "/alerts/{id}/accept", { id }), "Accepted.");
  return [
    isOpen && button("Acknowledge", acknowledge, { look }),
    canBeAccepted && button("Accept the new level", accept, { icon: "check", look }),
  ];
}
