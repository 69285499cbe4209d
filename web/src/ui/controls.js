// Buttons and choices. A choice lives in the address, under the name that it is given.

import { h, typed } from "../core/dom.js";
import { amend, choose, hrefWith, route } from "../core/router.js";
import { act } from "./feedback.js";
import { icon } from "./icons.js";

/** Milliseconds without a key before a search is sent. */
const TYPING_PAUSE = 200;

/** @typedef {string | [value: string | number, text: string]} Option */
/** @typedef {{icon?: import("./icons.js").Icon, look?: string, label?: string, disabled?: boolean}} Look */

/**
 * It takes no second click until its work is done.
 * @param {string} text
 * @param {() => unknown} work
 * @param {Look} [options]
 */
export function button(text, work, { icon: name, look, label, disabled } = {}) {
  const onclick = async (/** @type {Event} */ event) => {
    const element = /** @type {Element} */ (event.currentTarget);
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await act(work);
    element.ariaBusy = null;
  };
  return h(
    `button.button${look ? `.${look}` : ""}`,
    {
      type: "button",
      key: label ?? text,
      onclick,
      disabled,
      "aria-label": label,
      title: text ? null : label,
    },
    name && icon(name),
    text,
  );
}

/** @param {string} text @param {string} href @param {Look} [options] */
export function linkButton(text, href, { icon: name, look } = {}) {
  return h(`a.button${look ? `.${look}` : ""}`, { href }, name && icon(name), text);
}

/** @param {string} text @param {(file: File) => unknown} use @param {string} [accept] */
export function fileButton(text, use, accept) {
  const onchange = async (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    const file = input.files?.[0];
    if (file) await act(() => use(file));
    input.value = "";
  };
  return h(
    "label.button",
    icon("upload"),
    text,
    h("input.unseen", { type: "file", accept, onchange }),
  );
}

/** @param {string} text @param {Child[]} items @param {import("./icons.js").Icon} [name] */
export function menu(text, items, name) {
  const close = (/** @type {Event} */ event) => {
    const own = /** @type {Element} */ (event.currentTarget).closest("details");
    own?.removeAttribute("open");
    own?.querySelector("summary")?.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close(event);
  return h(
    "details.menu",
    { key: text, onkeydown },
    h("summary.button", name && icon(name), text, icon("chevron")),
    h("div.menu-items", { onclick: close }, items),
  );
}

/** @param {Event} click */
export function closeOtherMenus({ target }) {
  for (const open of document.querySelectorAll(".menu[open]")) {
    if (!open.contains(/** @type {Node} */ (target))) open.removeAttribute("open");
  }
}

/** @param {Option} option @returns {[string, string]} */
function spelled(option) {
  return typeof option === "string" ? [option, option] : [String(option[0]), option[1]];
}

/** @param {Option[]} all */
export function options(all) {
  return all.map(spelled).map(([value, text]) => h("option", { value }, text));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Option[]} all
 * @param {string | number} [value] What is in force, where that is not what the address says.
 * @param {Query} [also] What else changes with it.
 */
export function picker(label, name, all, value = route().query[name] ?? "", also = {}) {
  const onchange = (/** @type {Event} */ event) => choose({ ...also, [name]: typed(event) });
  return h(
    "label.control",
    { key: name },
    h("span", label),
    h("select", { "aria-label": label, value: String(value), onchange }, options(all)),
  );
}

/** A few choices side by side. @param {string} label @param {string} name @param {Option[]} all @param {string} value @param {Query} [also] */
export function switcher(label, name, all, value, also = {}) {
  const choices = all
    .map(spelled)
    .map(([own, text]) =>
      h("a", { href: hrefWith({ ...also, [name]: own }), "aria-current": own === value }, text),
    );
  return h(
    "div.control",
    { key: name, role: "group", "aria-label": label },
    h("span", label),
    h("div.switcher", choices),
  );
}

let typing = 0;

/** @param {string} placeholder @param {Query} [also] */
export function searchBox(placeholder, also = {}) {
  const { path, query } = route();
  const oninput = (/** @type {Event} */ event) => {
    const search = typed(event);
    clearTimeout(typing);
    typing = setTimeout(() => route().path === path && amend({ ...also, search }), TYPING_PAUSE);
  };
  return h(
    "label.control.grow",
    h("span", "Search"),
    h("input", { type: "search", placeholder, value: query.search ?? "", oninput }),
  );
}

/** Links through a list that the service pages. @param {string} name @param {number | null | undefined} next */
export function morePages(name, next) {
  const isFirst = !route().query[name];
  if (isFirst && next == null) return null;
  return h(
    "div.pager",
    !isFirst && linkButton("First page", hrefWith({ [name]: null })),
    next != null && linkButton("Next page", hrefWith({ [name]: next })),
  );
}

/** The number under a name in the address. @param {string} name */
export function chosenNumber(name) {
  return Number(route().query[name]) || undefined;
}
