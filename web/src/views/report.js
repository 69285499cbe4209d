// The first page of an HTML report: all that its experiments found, one after the other.

import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { links } from "../core/router.js";
import { count } from "../model/format.js";
import { outcomeBadges } from "../ui/badges.js";
import { card, pageHeader, section } from "../ui/layout.js";
import { prose } from "../ui/prose.js";
import { table } from "../ui/table.js";
import { experimentFindings } from "./experiment/index.js";

/** @param {number[]} ids */
export function reportView(ids) {
  const articles = ids.map((id) =>
    h(
      "article",
      { key: id },
      section(() => experimentFindings(id)),
    ),
  );
  if (ids.length === 1) return articles;
  // The header that is made last names the browser's tab.
  const header = pageHeader(`Report of ${count(ids.length, "experiment")}`);
  return [header, section(() => card("Overview", overview(ids))), articles];
}

/** @param {number[]} ids */
function overview(ids) {
  const reports = ids.map((id) => resource("/experiments/{id}/report", { id }));
  /** @type {import("../ui/table.js").Columns<Api["Report"]>} */
  const columns = [
    {
      title: "Experiment",
      cell: ({ id, name }) => h("a.name", { href: links.experiment(id) }, `${name} #${id}`),
    },
    {
      title: "State",
      cell: (experiment) => h("div.row.tight", outcomeBadges(experiment)),
    },
    { title: "Answer", look: "wide", cell: ({ answer }) => prose(answer) },
  ];
  return table(
    "Overview",
    columns,
    reports.map((report) => report.need()),
  );
}
