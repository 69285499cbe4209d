// The inbox of alerts, and one alert with its evidence.

import { changeText } from "../charts/history.js";
import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { href, hrefWith, links, route } from "../core/router.js";
import { session } from "../core/session.js";
import { count, dateTime, figure, interval, quantity } from "../model/format.js";
import { badge, when } from "../ui/badges.js";
import { button, chosenNumber, linkButton, morePages, switcher } from "../ui/controls.js";
import { changing, prose } from "../ui/feedback.js";
import { card, empty, pageHeader, section } from "../ui/layout.js";
import { differenceTable, longTable } from "../ui/table.js";
import { historyChart } from "./history/series.js";

/** @type {Record<string, string>} */
const MEANINGS = {
  provisional: "It is suspected. Re-runs will confirm or dismiss it.",
  confirmed: "It is real. Acknowledge it if someone is on it, or accept the new level.",
  dismissed: "The re-runs did not show it.",
  acknowledged: "Someone is on it.",
  accepted: "The new level is the expected one.",
};

const CAUSES_LISTED = 4;

export function alertsView() {
  const { state = "open" } = route().query;
  const page = resource("/alerts", {
    state: state === "all" ? undefined : state,
    before: chosenNumber("before"),
  });
  const states = ["open", "acknowledged", "accepted", "dismissed", "all"];
  const inbox = () => {
    const { alerts, next } = page.need();
    const advice =
      "A series that changes, a check that starts to fail and a host that stands out each raise one.";
    return alerts.length > 0
      ? [h("div.card", alerts.map(inboxRow)), morePages("before", next)]
      : h(
          "div.card",
          empty(state === "open" ? "Nothing needs attention." : "There are none of these.", advice),
        );
  };
  return [
    pageHeader("Alerts"),
    h("div.controls", switcher("State", "state", states, state, { before: null })),
    section(inbox),
  ];
}

/** @param {Api["Alert"]} alert */
function kindBadge({ kind, series }) {
  if (kind === "change") return badge(series[0]?.change?.direction ?? kind);
  return badge("failed", kind === "failure" ? "failed check" : "stands out");
}

/** @param {Api["Alert"]} alert */
function inboxRow(alert) {
  const { id, summary, state, machine, track, at, causes, reruns } = alert;
  const names = causes.slice(0, CAUSES_LISTED).map(({ name }) => name);
  return h(
    "div.active",
    { key: id },
    h("a.name", { href: links.alert(id) }, prose(summary)),
    h("div.actions", answers(alert, "quiet")),
    h(
      "div.row.muted",
      kindBadge(alert),
      badge(state),
      h(
        "span.dotted",
        when(at),
        h("span", `${machine}, ${track}`),
        reruns > 0 && h("span", count(reruns, "re-run")),
        names.length > 0 && h("span", `also changed: ${names.join(", ")}`),
      ),
    ),
  );
}

/** @param {Api["Alert"]} alert @param {string} [look] */
function answers({ id, state }, look) {
  const isOpen = state === "provisional" || state === "confirmed";
  const acknowledge = () =>
    changing(call("post", "/alerts/{id}/acknowledge", { id }), "Acknowledged.");
  const accept = () => changing(call("post", "/alerts/{id}/accept", { id }), "Accepted.");
  return (
    session.mayWrite && [
      isOpen && button("Acknowledge", acknowledge, { look }),
      (isOpen || state === "acknowledged") &&
        button("Accept the new level", accept, { icon: "check", look }),
    ]
  );
}

/** @param {number} id */
export function alertView(id) {
  const alert = resource("/alerts/{id}", { id }).need();
  const { kind, state, experiment, previous, causes, series } = alert;
  const shown = series.find((own) => own.series === chosenNumber("series")) ?? series.at(0);
  const isGood = series[0]?.change?.direction === "faster" || state === "dismissed";
  return [
    pageHeader(`Alert ${id}`, {
      trail: [["Alerts", "#/alerts"]],
      beside: [kindBadge(alert), badge(state)],
      below: h(
        "span.dotted",
        h("span", dateTime(alert.at)),
        h("span", `machine ${alert.machine}`),
        h("span", `track ${alert.track}`),
        h("span", count(alert.reruns, "re-run")),
        h(
          "a",
          { href: href(`/experiments/${experiment}${kind === "outlier" ? "/hosts" : ""}`) },
          `first in #${experiment}`,
        ),
      ),
      actions: [
        previous &&
          linkButton("Before and after", links.compare(previous, experiment), { icon: "compare" }),
        answers(alert),
      ],
    }),
    h(
      `section.card.answer${isGood ? "" : ".bad"}`,
      { "aria-label": "Answer" },
      h("p", prose(alert.summary)),
      h("div.muted", MEANINGS[state]),
    ),
    shown &&
      card(
        shown.label,
        section(() =>
          historyChart(resource("/series/{id}", { id: shown.series }).need(), experiment),
        ),
        h("a", { href: links.series(shown.series) }, "Open the series"),
      ),
    card(
      "Likely causes",
      causes.length > 0
        ? differenceTable(causes, ["Before", "After"])
        : h("p.muted", "No label and nothing in the provenance changed with it."),
    ),
    card("Series", seriesTable(series)),
  ];
}

/** @param {Api["AlertSeries"][]} series */
function seriesTable(series) {
  const seen = (/** @type {Api["AlertSeries"]} */ { change, detail, unit }) =>
    change
      ? h(
          "div.row",
          badge(change.direction, changeText(change)),
          `${quantity(change.before, unit)} → ${quantity(change.after, unit)}`,
          change.low != null && h("span.muted", `ratio ${interval(change, figure)}`),
        )
      : prose(detail ?? "");
  return longTable(
    "Series",
    [
      {
        title: "Series",
        cell: (own) => h("a.name", { href: hrefWith({ series: own.series }) }, own.label),
      },
      { title: "Metric", cell: (own) => own.metric },
      { title: "Seen", look: "wide", cell: seen },
      { title: "State", cell: (own) => badge(own.state) },
    ],
    series,
  );
}
