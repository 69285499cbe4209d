// Every series at a glance.

import { sparkline } from "../../charts/sparkline.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { hrefWith, links, route } from "../../core/router.js";
import { count, quantity } from "../../model/format.js";
import { badge } from "../../ui/badges.js";
import {
  chosenNumber,
  linkButton,
  morePages,
  picker,
  searchBox,
  switcher,
} from "../../ui/controls.js";
import { prose } from "../../ui/feedback.js";
import { empty, pageHeader, section } from "../../ui/layout.js";

const PAGE_SERIES = 60;

export function gridView() {
  const { search, machine, track, metric, point } = route().query;
  const filter = { search, machine, track, metric, point, after: chosenNumber("after") };
  const page = resource("/series", { ...filter, limit: PAGE_SERIES });
  const machines = resource("/machines").data?.map(({ name }) => name) ?? [];
  const tracks = new Set([
    track ?? "main",
    "main",
    ...(page.data?.series.map((own) => own.track) ?? []),
  ]);
  const reset = { after: null };
  return [
    pageHeader("History", { below: "A series is one point's metric on one machine and track." }),
    h(
      "div.controls",
      searchBox("Kernel or parameter", reset),
      picker("Machine", "machine", [["", "any"], ...machines], undefined, reset),
      picker("Track", "track", [["", "any"], ...tracks], undefined, reset),
      switcher("Metrics", "metric", [["", "primary"], "all"], metric ?? "", reset),
      point && linkButton("One point", hrefWith({ ...reset, point: null }), { icon: "cross" }),
    ),
    section(() => grid(page.need(), Object.values(filter).some(Boolean))),
  ];
}

/** @param {Api["SeriesPage"]} page @param {boolean} isFiltered */
function grid({ series, next }, isFiltered) {
  if (series.length > 0) return [h("div.cards", series.map(seriesCard)), morePages("after", next)];
  const advice =
    "Each experiment that ends adds to its points' series. Give it a `schedule` to make it recur.";
  return h(
    "div.card",
    isFiltered
      ? empty(
          "No series matches.",
          "An experiment joins its series when it ends.",
          linkButton("Clear the filters", "#/series"),
        )
      : empty("There is no history yet.", prose(advice)),
  );
}

/** @param {Api["Series"]} series */
function seriesCard({ id, label, metric, unit, machine, track, recent, alert }) {
  const [latest] = recent;
  return h(
    `a.card.series${alert ? ".bad" : ""}`,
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
