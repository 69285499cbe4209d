// Every series at a glance.

import { sparkline } from "../../charts/sparkline.js";
import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { count, quantity } from "../../model/format.js";
import { whatIsLeft } from "../../model/history.js";
import { changeText } from "../../model/results.js";
import { badge } from "../../ui/badges.js";
import { morePages } from "../../ui/controls.js";
import { day } from "./entries.js";

/** @param {Api["SeriesPage"]} page */
export function seriesCards({ series, next }) {
  return [h("div.cards", series.map(seriesCard)), morePages("after", next)];
}

/** @param {Api["Headline"]} headline */
function headlineRow(headline) {
  const left = whatIsLeft(headline.change, headline);
  return h(
    "span.row",
    badge(left.direction, changeText(left)),
    h("small.muted", `since ${day(headline.at)}`),
  );
}

/** @param {Api["Series"]} series */
function seriesCard({ id, label, metric, unit, machine, track, recent, alert, headline }) {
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
    headline ? headlineRow(headline) : h("small.muted", "No change stands."),
    sparkline(recent.toReversed()),
    h(
      "small.dotted.muted",
      h("span", machine),
      h("span", track),
      h("span", `last ${count(recent.length, "run")}`),
    ),
  );
}
