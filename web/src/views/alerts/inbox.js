// The list of alerts.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { links, route } from "../../core/router.js";
import { count } from "../../model/format.js";
import { timeAgo } from "../../ui/badges.js";
import { chosenNumber, morePages, switcher } from "../../ui/controls.js";
import { emptyState, pageHeader, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { blameInBrief } from "./blame.js";
import { alertButtons, alertKindBadge, alertStateBadges } from "./parts.js";

const STATE_FILTERS = ["open", "acknowledged", "accepted", "dismissed", "all"];
const MOST_CAUSES_LISTED = 4;

export function alertsView() {
  const { state = "open" } = route().query;
  const page = resource("/alerts", {
    state: state === "all" ? undefined : state,
    before: chosenNumber("before"),
  });
  return [
    pageHeader("Alerts"),
    h("div.controls", switcher("State", "state", STATE_FILTERS, state, { before: null })),
    section(() => inbox(page.need(), state)),
  ];
}

/**
 * @param {Answer<Paths["/alerts"]["get"]>} page
 * @param {string} stateFilter
 */
function inbox({ alerts, next }, stateFilter) {
  if (alerts.length > 0) return [h("div.card", alerts.map(inboxRow)), morePages("before", next)];
  const title = stateFilter === "open" ? "Nothing needs attention." : "No alert matches.";
  const advice =
    "An alert is raised when a series changes, a point starts to fail, or a host stands out.";
  return h("div.card", emptyState(title, advice));
}

/** @param {Api["Alert"]} alert */
function inboxRow(alert) {
  const causeNames = alert.causes.slice(0, MOST_CAUSES_LISTED).map(({ name }) => name);
  const details = h(
    "span.dotted",
    timeAgo(alert.at),
    h("span", `${alert.machine}, ${alert.track}`),
    alert.reruns > 0 && h("span", count(alert.reruns, "re-run")),
    alert.blame && h("span", blameInBrief(alert)),
    causeNames.length > 0 && h("span", `also changed: ${causeNames.join(", ")}`),
  );
  return h(
    "div.active",
    { key: alert.id },
    h("a.name", { href: links.alert(alert.id) }, prose(alert.summary)),
    h("div.actions", alertButtons(alert, "quiet")),
    h("div.row.muted", alertKindBadge(alert), alertStateBadges(alert), details),
  );
}
