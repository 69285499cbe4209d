// The History page: the timeline, and below it every series at a glance.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { hrefWith, route } from "../../core/router.js";
import { snapshot } from "../../core/snapshot.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber, picker, searchBox, switcher } from "../../ui/controls.js";
import { emptyState, pageHeader, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { seriesCards } from "./cards.js";
import { timelineCards } from "./timeline.js";

const PAGE_SERIES = 60;

/** A new filter starts again from the first page. */
const FIRST_PAGE = { after: null };

export function historyView() {
  const { search, machine, track, metric, point, every } = route().query;
  const filter = { search, machine, track, metric, point };
  const after = chosenNumber("after");
  const listed = { ...filter, metric: metric ?? (every && "all"), after, limit: PAGE_SERIES };
  const page = resource("/series", listed);
  const isFiltered = Object.values(filter).some(Boolean) || Boolean(after);
  // A snapshot has a timeline for each name to filter by, but cannot have one for each search.
  const hasTimeline = !(snapshot && (search || point));
  const isEmpty = page.data?.series.length === 0;
  return [
    pageHeader("History", { below: "What changed, when, and whether it still stands." }),
    filterControls(),
    isEmpty
      ? noSeries(page.data?.hint, isFiltered)
      : [
          // On a later page of the series, they come first.
          !after && hasTimeline && timelineCards(filter),
          seriesHeading(),
          section(() => seriesCards(page.need())),
        ],
  ];
}

function filterControls() {
  const { query } = route();
  const machines = resource("/machines").data?.map(({ name }) => name) ?? [];
  const { tracks = [], metrics = [] } = resource("/timeline/choices").data ?? {};
  /**
   * @param {string} label
   * @param {string} key
   * @param {string[]} names The name in the address is offered too, even if nothing has it.
   */
  const namePicker = (label, key, names) => {
    const offered = new Set([...names, query[key] ?? ""].filter(Boolean));
    return picker(label, key, [["", "any"], ...offered], undefined, FIRST_PAGE);
  };
  return h(
    "div.controls",
    searchBox("Kernel or parameter", FIRST_PAGE),
    namePicker("Machine", "machine", machines),
    namePicker("Track", "track", tracks),
    namePicker("Metric", "metric", metrics),
    query.point &&
      linkButton("One point", hrefWith({ ...FIRST_PAGE, point: null }), { icon: "cross" }),
  );
}

function seriesHeading() {
  const { metric, every = "" } = route().query;
  const choices = /** @type {[string, string][]} */ ([
    ["", "primary"],
    ["metric", "all"],
  ]);
  return h(
    "div.card-header.divider",
    h(
      "div",
      h("h2", "Series"),
      h("span.muted", "A series is one point's metric on one machine and track."),
    ),
    !metric && switcher("Metrics", "every", choices, every, FIRST_PAGE),
  );
}

/**
 * @param {string | null | undefined} hint
 * @param {boolean} isFiltered
 */
function noSeries(hint, isFiltered) {
  if (isFiltered) {
    const advice = hint ? prose(hint) : "An experiment joins its series when it ends.";
    const clearButton = linkButton("Clear the filters", "#/series");
    return h("div.card", emptyState("No series matches.", advice, clearButton));
  }
  const advice =
    "Each experiment that ends adds to its points' series. Give it a `schedule` to make it recur.";
  return h("div.card", emptyState("There is no history yet.", prose(advice)));
}
