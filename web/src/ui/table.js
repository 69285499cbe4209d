// Tables. A long one is drawn a page at a time, and its order and page are in the address.

import { h } from "../core/dom.js";
import { hrefWith, route } from "../core/router.js";
import { MISSING } from "../model/format.js";
import { chosenNumber, linkButton } from "./controls.js";
import { icon } from "./icons.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => unknown} [sort] Rows without a value come last either way.
 * @property {"number" | "wide" | "end"} [look]
 */

const PAGE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });

/** @template Row @param {string} label @param {(Column<Row> | false | undefined)[]} given @param {Row[]} rows */
export function table(label, given, rows) {
  const columns = given.filter((column) => !!column);
  const classOf = (/** @type {Column<Row>} */ { look }) => (look ? `.${look}` : "");
  const head = columns.map((column) => {
    const order = column.sort && orderOf(column.title);
    return h(
      `th${classOf(column)}`,
      { scope: "col", "aria-sort": order },
      column.sort
        ? sortLink(column.title)
        : h(column.look === "end" ? "span.unseen" : "span", column.title),
    );
  });
  const line = (/** @type {Row} */ row) =>
    h(
      "tr",
      columns.map((column) =>
        h(`td${classOf(column)}`, { "data-title": column.title }, column.cell(row)),
      ),
    );
  return h(
    "div.table",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))),
  );
}

/** @param {string} title */
function orderOf(title) {
  const { sort, order } = route().query;
  if (sort !== title) return undefined;
  return order === "descending" ? order : "ascending";
}

/** @param {string} title */
function sortLink(title) {
  const order = orderOf(title);
  const href = hrefWith({
    sort: title,
    order: order === "ascending" ? "descending" : null,
    page: null,
  });
  return h("a", { href }, title, order && icon(order === "ascending" ? "up" : "down"));
}

/** A view has one at most. @template Row @param {string} label @param {(Column<Row> | false | undefined)[]} columns @param {Row[]} rows */
export function longTable(label, columns, rows) {
  const page = pageOf(
    sorted(
      columns.filter((column) => !!column),
      rows,
    ),
    PAGE_ROWS,
  );
  return [table(label, columns, page.rows), page.pager];
}

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows */
function sorted(columns, rows) {
  const column = columns.find(({ title, sort }) => sort && orderOf(title));
  if (!column?.sort) return rows;
  const { sort } = column;
  const sign = orderOf(column.title) === "ascending" ? 1 : -1;
  return rows.toSorted((first, second) => {
    const [a, b] = [sort(first), sort(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    const areNumbers = typeof a === "number" && typeof b === "number";
    return sign * (areNumbers ? a - b : collator.compare(String(a), String(b)));
  });
}

/** @template Row @param {Row[]} all @param {number} size */
export function pageOf(all, size) {
  const pages = Math.ceil(all.length / size);
  const page = Math.max(1, Math.min(chosenNumber("page") ?? 1, pages));
  const start = (page - 1) * size;
  const rows = all.slice(start, start + size);
  const pager = h(
    "div.pager",
    h("span.muted", `${start + 1}–${start + rows.length} of ${all.length.toLocaleString("en")}`),
    page > 1 && linkButton("Previous", hrefWith({ page: page - 1 })),
    page < pages && linkButton("Next", hrefWith({ page: page + 1 })),
  );
  return { rows, pager: pages > 1 && pager };
}

/** @param {Api["Difference"][]} differences @param {[string, string]} sides */
export function differenceTable(differences, [before, after]) {
  return table(
    "Differences",
    [
      { title: "What", cell: (row) => row.name },
      { title: before, look: "wide", cell: (row) => h("code", row.baseline ?? MISSING) },
      { title: after, look: "wide", cell: (row) => h("code", row.candidate ?? MISSING) },
    ],
    differences,
  );
}
