// Tables. A long one is drawn a page at a time, and its order and page are in the address.

import { h, withClass } from "../core/dom.js";
import { hrefWith, route } from "../core/router.js";
import { MISSING } from "../model/format.js";
import { linkButton } from "./buttons.js";
import { chosenNumber } from "./controls.js";
import { icon } from "./icons.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => unknown} [sort] Gives the value to sort a row by.
 * @property {"number" | "wide" | "end"} [look] `end` is for buttons, and hides the title.
 */

/**
 * A table's columns. One that does not apply may be given as false or undefined.
 * @template Row
 * @typedef {(Column<Row> | false | undefined)[]} Columns
 */

const PAGE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * Draws a table with all of its rows, in the order given.
 * @template Row
 * @param {string} label Names the table for screen readers.
 * @param {Columns<Row>} columns
 * @param {Row[]} rows
 */
export function table(label, columns, rows) {
  const shownColumns = columns.filter((column) => !!column);
  const head = h("thead", h("tr", shownColumns.map(headerCell)));
  const bodyRows = rows.map((row) => bodyRow(shownColumns, row));
  return h(
    "div.table",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", head, h("tbody", bodyRows)),
  );
}

/**
 * @template Row
 * @param {Column<Row>} column
 */
function headerCell({ title, sort, look }) {
  const plainTitle = h(look === "end" ? "span.unseen" : "span", title);
  const attributes = { scope: "col", "aria-sort": sort && sortOrderOf(title) };
  return h(withClass("th", look), attributes, sort ? sortLink(title) : plainTitle);
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row} row
 */
function bodyRow(columns, row) {
  const cells = columns.map(({ title, cell, look }) =>
    h(withClass("td", look), { "data-title": title }, cell(row)),
  );
  return h("tr", cells);
}

/**
 * Returns the order in which the address sorts by a column, or undefined if it does not.
 * @param {string} columnTitle
 */
function sortOrderOf(columnTitle) {
  const { sort, order } = route().query;
  if (sort !== columnTitle) return undefined;
  return order === "descending" ? "descending" : "ascending";
}

/**
 * Draws a column's title as a link that sorts by the column, or turns its order round.
 * @param {string} columnTitle
 */
function sortLink(columnTitle) {
  const order = sortOrderOf(columnTitle);
  const isAscending = order === "ascending";
  const href = hrefWith({
    sort: columnTitle,
    order: isAscending ? "descending" : null,
    page: null,
  });
  return h("a", { href }, columnTitle, order && icon(isAscending ? "up" : "down"));
}

/**
 * Draws one page of a table, sorted as the address asks. A view can have only one such table,
 * because the address holds one order and one page.
 * @template Row
 * @param {string} label
 * @param {Columns<Row>} columns
 * @param {Row[]} rows
 */
export function longTable(label, columns, rows) {
  const shownColumns = columns.filter((column) => !!column);
  const page = currentPage(sortedRows(shownColumns, rows), PAGE_ROWS);
  return [table(label, shownColumns, page.rows), page.pager];
}

/**
 * Sorts rows as the address asks. Rows without a value come last in either order.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function sortedRows(columns, rows) {
  const column = columns.find(({ title, sort }) => sort && sortOrderOf(title));
  if (!column?.sort) return rows;
  const sortValueOf = column.sort;
  const sign = sortOrderOf(column.title) === "ascending" ? 1 : -1;
  return rows.toSorted((firstRow, secondRow) => {
    const first = sortValueOf(firstRow);
    const second = sortValueOf(secondRow);
    if (first == null || second == null) return Number(first == null) - Number(second == null);
    if (typeof first === "number" && typeof second === "number") return sign * (first - second);
    return sign * collator.compare(String(first), String(second));
  });
}

/**
 * Returns the rows of the page that the address asks for, and a pager if there are other pages.
 * @template Row
 * @param {Row[]} allRows
 * @param {number} rowsPerPage
 */
export function currentPage(allRows, rowsPerPage) {
  const pageCount = Math.ceil(allRows.length / rowsPerPage);
  const pageNumber = Math.max(1, Math.min(chosenNumber("page") ?? 1, pageCount));
  const start = (pageNumber - 1) * rowsPerPage;
  const rows = allRows.slice(start, start + rowsPerPage);
  const total = allRows.length.toLocaleString("en");
  const pager = h(
    "div.pager",
    h("span.muted", `${start + 1}–${start + rows.length} of ${total}`),
    pageNumber > 1 && linkButton("Previous", hrefWith({ page: pageNumber - 1 })),
    pageNumber < pageCount && linkButton("Next", hrefWith({ page: pageNumber + 1 })),
  );
  return { rows, pager: pageCount > 1 && pager };
}

/**
 * Draws what differs between two experiments, side by side.
 * @param {Api["Difference"][]} differences
 * @param {string} baselineTitle
 * @param {string} candidateTitle
 */
export function differenceTable(differences, baselineTitle, candidateTitle) {
  const codeCell = (/** @type {string | null | undefined} */ value) => h("code", value ?? MISSING);
  return table(
    "Differences",
    [
      { title: "What", cell: ({ name }) => name },
      { title: baselineTitle, look: "wide", cell: ({ baseline }) => codeCell(baseline) },
      { title: candidateTitle, look: "wide", cell: ({ candidate }) => codeCell(candidate) },
    ],
    differences,
  );
}
