// The timeline, its heat map, and the regressions that still stand.

import { chart } from "../../charts/chart.js";
import { levelsFigure } from "../../charts/levels.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { hrefWith, route } from "../../core/router.js";
import { snapshot } from "../../core/snapshot.js";
import { count } from "../../model/format.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber, picker, switcher } from "../../ui/controls.js";
import { card, emptyState, section } from "../../ui/layout.js";
import { minorSwitcher } from "./chart.js";
import { entryList } from "./entries.js";

/** How many entries each list starts with, and grows by. */
const ENTRIES = 10;
const REGRESSIONS = 5;

const MILLISECONDS_PER_DAY = 86_400_000;

/** @type {[days: string, text: string][]} */
const PERIODS = [
  ["", "all time"],
  ["365", "last year"],
  ["90", "last 90 days"],
  ["30", "last 30 days"],
  ["7", "last week"],
];

/** @type {[order: string, text: string][]} */
const ORDERS = [
  ["", "weight"],
  ["date", "date"],
];

/** @typedef {Params<Paths["/timeline/levels"]["get"]>} Filter */

/** @param {Filter} filter */
export function timelineCards(filter) {
  const { order, minor } = route().query;
  const since = chosenFirstDay();
  const shared = { ...filter, minor: minor ? true : undefined };
  const timeline = resource("/timeline", {
    ...shared,
    since,
    top: chosenNumber("top") ?? ENTRIES,
    order: order === "date" ? "date" : undefined,
  });
  // A regression matters for as long as it stands, so the period does not apply.
  const regressions = resource("/timeline", {
    ...shared,
    standing: true,
    direction: "slower",
    top: chosenNumber("standing") ?? REGRESSIONS,
  });
  const levels = resource("/timeline/levels", filter);
  return h(
    "div.timeline",
    card("Timeline", [timelineControls(), section(() => timelineEntries(timeline.need()))]),
    h(
      "div.stack",
      card(
        "Levels",
        section(() => heatMap(levels.need(), timeline.data?.entries ?? [], since)),
      ),
      card(
        "Regressions that still stand",
        section(() => standingEntries(regressions.need())),
      ),
    ),
  );
}

function chosenFirstDay() {
  const days = chosenNumber("days");
  if (!days) return undefined;
  return new Date(Date.now() - days * MILLISECONDS_PER_DAY).toJSON()?.split("T")[0];
}

function timelineControls() {
  return h(
    "div.controls",
    !snapshot && picker("Period", "days", PERIODS),
    switcher("Order by", "order", ORDERS, route().query.order ?? ""),
    minorSwitcher(),
  );
}

/** @param {Api["Timeline"]} timeline */
function timelineEntries(timeline) {
  if (timeline.total === 0) {
    const advice = "Changes that begin together show here as one entry, the weightiest first.";
    return emptyState("No change was found.", advice);
  }
  return [entryList(timeline.entries), moreEntries(timeline, "top", ENTRIES)];
}

/** @param {Api["Timeline"]} regressions */
function standingEntries(regressions) {
  if (regressions.total === 0) return h("p.muted", "No slowdown stands.");
  return [
    entryList(regressions.entries, { showsWhatIsLeft: true }),
    moreEntries(regressions, "standing", REGRESSIONS),
  ];
}

/**
 * @param {Api["Timeline"]} timeline
 * @param {string} queryKey
 * @param {number} step
 */
function moreEntries({ entries, total }, queryKey, step) {
  if (entries.length === total) return null;
  return h(
    "div.pager",
    h("span.muted", `The ${entries.length} weightiest of ${count(total, "entry", "entries")}`),
    linkButton("Show more", hrefWith({ [queryKey]: entries.length + step })),
  );
}

/**
 * @param {Api["LevelMap"]} levels
 * @param {Api["TimelineEntry"][]} entries
 * @param {string} [since]
 */
function heatMap({ series, total }, entries, since) {
  const rows = series.filter(({ until }) => !since || Date.parse(until) >= Date.parse(since));
  if (rows.length === 0) return h("p.muted", "No series has a value in this period.");
  // Such rows would be lines of no width, and the map would look empty.
  if (rows.every(({ levels, until }) => levels[0].from === until)) {
    return h("p.muted", "Levels show here once a series has runs at two different times.");
  }
  const choice =
    series.length < total ? `These are the ${series.length} of ${total} that changed most. ` : "";
  return chart(
    "Levels of series over time",
    (canvas) => levelsFigure(canvas, rows, entries, since),
    `A row is a series, and a number an entry. ${choice}`,
  );
}
