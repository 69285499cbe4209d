// Every series at a glance.

import { sparkline } from "../../charts/sparkline.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { hrefWith, links, route } from "../../core/router.js";
import { count, quantity } from "../../model/format.js";
import { badge } from "../../ui/badges.js";
import { linkButton } from "../../ui/buttons.js";
import { chosenNumber, morePages, picker, searchBox, switcher } from "../../ui/controls.js";
import { emptyState, pageHeader, section } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";

const PAGE_SERIES = 60;

/** A new filter starts again from the first page. */
const FIRST_PAGE = { after: null };

export function gridView() {
  const { search, machine, track, metric, point } = route().query;
  const filter = { search, machine, track, metric, point, after: chosenNumber("after") };
  const isFiltered = Object.values(filter).some(Boolean);
  const page = resource("/series", { ...filter, limit: PAGE_SERIES });
  return [
    pageHeader("History", { below: "A series is one point's metric on one machine and track." }),
    filterControls(page.data?.series ?? []),
    section(() => seriesGrid(page.need(), isFiltered)),
  ];
}

/** @param {Api["Series"][]} listedSeries Their tracks are offered as choices. */
function filterControls(listedSeries) {
  const { query } = route();
  const machineNames = resource("/machines").data?.map(({ name }) => name) ?? [];
  const listedTracks = listedSeries.map(({ track }) => track);
  const tracks = new Set([query.track ?? "main", "main", ...listedTracks]);
  return h(
    "div.controls",
    searchBox("Kernel or parameter", FIRST_PAGE),
    picker("Machine", "machine", [["", "any"], ...machineNames], undefined, FIRST_PAGE),
    picker("Track", "track", [["", "any"], ...tracks], undefined, FIRST_PAGE),
    switcher("Metrics", "metric", [["", "primary"], "all"], query.metric ?? "", FIRST_PAGE),
    query.point &&
      linkButton("One point", hrefWith({ ...FIRST_PAGE, point: null }), { icon: "cross" }),
  );
}

/**
 * @param {Api["SeriesPage"]} page
 * @param {boolean} isFiltered
 */
function seriesGrid({ series, next, hint }, isFiltered) {
  if (series.length > 0) return [h("div.cards", series.map(seriesCard)), morePages("after", next)];
  if (isFiltered) {
    const advice = hint ? prose(hint) : "An experiment joins its series when it ends.";
    const clearButton = linkButton("Clear the filters", "#/series");
    return h("div.card", emptyState("No series matches.", advice, clearButton));
  }
  const advice =
    "Each experiment that ends adds to its points' series. Give it a `schedule` to make it recur.";
  return h("div.card", emptyState("There is no history yet.", prose(advice)));
}

/** @param {Api["Series"]} series */
function seriesCard({ id, label, metric, unit, machine, track, recent, alert }) {
  const [latest] = recent;
  return h(
    alert ? "a.card.series.bad" : "a.card.series",
    { key: id, href: links.series(id) },
    h("span.name", label),
    h(
      "span.row",
      latest == null
        ? badge("failed", "failed or excluded")
        : h("strong.latest", quantity(latest, unit)),
      h("span.muted", metric),
      alert && h("span.push", badge("confirmed", "alert")),
    ),
    sparkline(recent.toReversed()),
    h(
      "small.dotted.muted",
      h("span", machine),
      h("span", track),
      h("span", `last ${count(recent.length, "run")}`),
    ),
  );
}
