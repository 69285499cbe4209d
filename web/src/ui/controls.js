// Controls that choose what a view shows. Each keeps its choice under a key of the address's query.

import { controlValue, h } from "../core/dom.js";
import { hrefWith, pushQuery, replaceQuery, route } from "../core/router.js";
import { linkButton } from "./buttons.js";

/** Milliseconds after the last keystroke before a search is sent. */
const TYPING_PAUSE = 200;

/**
 * One choice of a control. A lone string is both its value and its text.
 * @typedef {string | [value: string | number, text: string]} Option
 */

/** @param {Option} option */
function valueAndText(option) {
  if (typeof option === "string") return { value: option, text: option };
  const [value, text] = option;
  return { value: String(value), text };
}

/**
 * Draws the `option` elements of a `select`.
 * @param {Option[]} options
 */
export function selectOptions(options) {
  return options.map(valueAndText).map(({ value, text }) => h("option", { value }, text));
}

/**
 * Draws a drop-down list.
 * @param {string} label
 * @param {string} queryKey
 * @param {Option[]} options
 * @param {string | number} [chosenValue] By default, the value in the address.
 * @param {Query | ((choice: string) => Query)} [otherChanges] What else a new choice changes in the
 *   query.
 */
export function picker(
  label,
  queryKey,
  options,
  chosenValue = route().query[queryKey] ?? "",
  otherChanges = {},
) {
  const onchange = (/** @type {Event} */ event) => {
    const choice = controlValue(event);
    const changes = typeof otherChanges === "function" ? otherChanges(choice) : otherChanges;
    pushQuery({ ...changes, [queryKey]: choice });
  };
  const attributes = { "aria-label": label, value: String(chosenValue), onchange };
  return h(
    "label.control",
    { key: queryKey },
    h("span", label),
    h("select", attributes, selectOptions(options)),
  );
}

/**
 * Draws a few choices side by side, as links.
 * @param {string} label
 * @param {string} queryKey
 * @param {Option[]} options
 * @param {string} chosenValue
 * @param {Query} [otherChanges] What else a new choice changes in the query.
 */
export function switcher(label, queryKey, options, chosenValue, otherChanges = {}) {
  const choiceLinks = options.map(valueAndText).map(({ value, text }) => {
    const href = hrefWith({ ...otherChanges, [queryKey]: value });
    return h("a", { href, "aria-current": value === chosenValue }, text);
  });
  return h(
    "div.control",
    { key: queryKey, role: "group", "aria-label": label },
    h("span", label),
    h("div.switcher", choiceLinks),
  );
}

let typingTimer = 0;

/**
 * The search that is not in the address yet, with the address at which it was typed.
 * @type {{search: string, address: string} | undefined}
 */
let typed;

/**
 * Draws a search field, which writes its text to the query's `search` once the typing pauses.
 * @param {string} placeholder
 * @param {Query} [otherChanges] What else a new search changes in the query.
 */
export function searchBox(placeholder, otherChanges = {}) {
  const oninput = (/** @type {Event} */ event) => {
    const search = controlValue(event);
    const { path } = route();
    typed = { search, address: location.hash };
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      typed = undefined;
      const isStillOnPage = route().path === path;
      if (isStillOnPage) replaceQuery({ ...otherChanges, search });
    }, TYPING_PAUSE);
  };
  const value = typed?.address === location.hash ? typed.search : (route().query.search ?? "");
  return h(
    "label.control.grow",
    h("span", "Search"),
    h("input", { type: "search", placeholder, value, oninput }),
  );
}

/**
 * Draws the links through a list that the service sends a page at a time. A list of one page gets
 * none.
 * @param {string} cursorKey The key of the query that says where a page starts.
 * @param {number | null | undefined} nextCursor
 */
export function morePages(cursorKey, nextCursor) {
  const isFirstPage = !route().query[cursorKey];
  const isLastPage = nextCursor == null;
  if (isFirstPage && isLastPage) return null;
  return h(
    "div.pager",
    !isFirstPage && linkButton("First page", hrefWith({ [cursorKey]: null })),
    !isLastPage && linkButton("Next page", hrefWith({ [cursorKey]: nextCursor })),
  );
}

/**
 * Returns the number under a key of the query. It is undefined if the value is missing, zero or not
 * a number.
 * @param {string} queryKey
 */
export function chosenNumber(queryKey) {
  return Number(route().query[queryKey]) || undefined;
}
