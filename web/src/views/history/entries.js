// The entries of the timeline.

import { h } from "../../core/dom.js";
import { links } from "../../core/router.js";
import { clip, dateTime, MISSING, quantity } from "../../model/format.js";
import { whatIsLeft } from "../../model/history.js";
import { changeText } from "../../model/results.js";
import { clipApart } from "../../model/shortening.js";
import { badge } from "../../ui/badges.js";
import { prose } from "../../ui/prose.js";
import { differenceTable, table } from "../../ui/table.js";

/** How much an entry shows before it is opened. */
const MOST_FAMILIES = 4;
const MOST_CAUSES = 3;
const CAUSE_CHARACTERS = 24;

/** An entry that is opened lists this many series, those that changed most. */
const MOST_SERIES = 100;

/** @typedef {Api["TimelineEntry"]} Entry */

/**
 * @param {Entry[]} entries
 * @param {{showsWhatIsLeft?: boolean}} [options] A list of what stands has no numbers of its own.
 */
export function entryList(entries, { showsWhatIsLeft = false } = {}) {
  return h(
    "ol.entries",
    entries.map((entry) =>
      h(
        "li.entry",
        { key: `${entry.machine} ${entry.experiment} ${entry.series[0].id}` },
        !showsWhatIsLeft && h("span.rank", { title: "Its rank by weight" }, entry.rank),
        h(
          "div.entry-body",
          heading(entry, showsWhatIsLeft),
          familyList(entry),
          whatElseChanged(entry),
          details(entry),
        ),
      ),
    ),
  );
}

/** @param {string} moment */
export function day(moment) {
  return dateTime(moment).split(" ")[0];
}

/**
 * @param {Entry} entry
 * @param {boolean} isStanding
 */
function heading(entry, isStanding) {
  const { at, machine, track } = entry;
  const time = h("time", { datetime: at, title: dateTime(at) }, day(at));
  return h(
    "div.row",
    h("h3", isStanding && "Since ", time),
    h("span.dotted.muted", h("span", machine), track !== "main" && h("span", `track ${track}`)),
    entry.alerts.map(({ id, state }) =>
      h("a", { href: links.alert(id) }, badge(state, `alert ${state}`)),
    ),
    !isStanding && h("span.push.muted", fate(entry)),
  );
}

/** @param {Entry} entry */
function fate({ undone, undone_at: undoneAt, series }) {
  if (undoneAt) return badge("equivalent", `undone by ${day(undoneAt)}`);
  return undone > 0 ? `undone in ${undone} of ${series.length}` : "still stands";
}

/** @param {Entry} entry */
function familyList({ families }) {
  // A line that says "and more" saves no room if it stands for one family.
  const shownCount = families.length === MOST_FAMILIES + 1 ? families.length : MOST_FAMILIES;
  const rest = families.slice(shownCount).flatMap(({ series }) => series);
  const line = (/** @type {Api["Family"]} */ { direction, change, common, series }) =>
    h(
      "li",
      badge(direction, change),
      h("a.name", { href: links.series(series[0]) }, prose(common)),
    );
  return h(
    "ul.families",
    families.slice(0, shownCount).map(line),
    rest.length > 0 && h("li.muted", h("span"), `and ${rest.length} more series`),
  );
}

/** @param {Entry} entry */
function whatElseChanged({ causes, notes }) {
  if (causes.length + notes.length === 0) return null;
  const causeChip = (/** @type {Api["Difference"]} */ { name, baseline, candidate }) => {
    const values = [baseline ?? MISSING, candidate ?? MISSING];
    const [before, after] = clipApart(values, CAUSE_CHARACTERS);
    return h("span.chip", { title: values.join(" → ") }, `${name}: ${before} → ${after}`);
  };
  return h(
    "div.row",
    h("small.muted", "Also changed"),
    notes.map(({ text }) => h("span.chip", `“${clip(text, 4 * CAUSE_CHARACTERS)}”`)),
    causes.slice(0, MOST_CAUSES).map(causeChip),
    causes.length > MOST_CAUSES && h("small.muted", `and ${causes.length - MOST_CAUSES} more`),
  );
}

/** @param {Entry} entry */
function details({ series, causes, experiment, at }) {
  const hiddenCount = series.length - MOST_SERIES;
  return h(
    "details",
    h("summary.muted", `${series.length} series`),
    h(
      "div.stack",
      seriesTable(series.slice(0, MOST_SERIES), day(at)),
      hiddenCount > 0 && h("p.muted", `${hiddenCount} more changed less. A search finds them.`),
      causes.length > 0 && differenceTable(causes, "Before", "After"),
      h("a", { href: links.experiment(experiment) }, `First seen in experiment ${experiment}`),
    ),
  );
}

/**
 * @param {Api["TimelineSeries"][]} changedSeries
 * @param {string} date
 */
function seriesTable(changedSeries, date) {
  return table(
    `Series that changed on ${date}`,
    [
      {
        title: "Series",
        look: "wide",
        cell: ({ id, label, metric }) =>
          h("a.name", { href: links.series(id) }, label, h("span.muted", ` ${metric}`)),
      },
      {
        title: "Change",
        cell: (series) => [
          badge(series.direction, changeText(series)),
          h(
            "small.help",
            `${quantity(series.before, series.unit)} → ${quantity(series.after, series.unit)}`,
          ),
        ],
      },
      {
        title: "Since then",
        cell: (series) => [
          standingText(series, series),
          day(series.at) !== date && h("small.help", `began ${day(series.at)}`),
        ],
      },
    ],
    changedSeries,
  );
}

/**
 * Says what became of a change.
 * @param {Pick<Api["Change"], "ratio" | "direction">} change
 * @param {Omit<Api["Standing"], "minor">} standing
 */
export function standingText(change, standing) {
  if (standing.undone_at) return `undone ${day(standing.undone_at)}`;
  const left = changeText(whatIsLeft(change, standing));
  return left === changeText(change) ? "stands" : `still ${left}`;
}
