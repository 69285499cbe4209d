// Buttons and menus.

import { h, withClass } from "../core/dom.js";
import { icon } from "./icons.js";
import { dismissError, reportingErrors } from "./messages.js";

/** @typedef {import("./icons.js").Icon} Icon */

/**
 * @typedef {object} ButtonOptions
 * @property {Icon} [icon]
 * @property {string} [look] A class of the style sheet, such as `primary` or `quiet`.
 * @property {string} [label] Names the button for screen readers, where its text does not.
 * @property {boolean} [disabled]
 */

/**
 * Draws a button. It ignores further clicks until its work is done, and shows a message if the work
 * fails.
 * @param {string} text
 * @param {(pressed: Element) => unknown} work
 * @param {ButtonOptions} [options]
 */
export function button(text, work, { icon: iconName, look, label, disabled } = {}) {
  const onclick = async (/** @type {MouseEvent} */ event) => {
    const element = /** @type {Element} */ (event.currentTarget);
    // The second half of a double click may hit another button, such as Resume in Pause's place.
    const isRepeatedClick = event.detail > 1;
    if (element.ariaBusy || isRepeatedClick) return;
    element.ariaBusy = "true";
    dismissError();
    await reportingErrors(() => work(element));
    element.ariaBusy = null;
  };
  const attributes = {
    type: "button",
    key: label ?? text,
    onclick,
    disabled,
    "aria-label": label,
    title: text ? null : label,
  };
  return h(withClass("button.button", look), attributes, iconName && icon(iconName), text);
}

/**
 * Draws a link that looks like a button.
 * @param {string} text
 * @param {string} href
 * @param {ButtonOptions} [options]
 */
export function linkButton(text, href, { icon: iconName, look } = {}) {
  return h(withClass("a.button", look), { href }, iconName && icon(iconName), text);
}

/**
 * Draws a button that lets the user choose a file.
 * @param {string} text
 * @param {(file: File) => unknown} useFile
 * @param {string} [accept] The file types to offer.
 */
export function fileButton(text, useFile, accept) {
  const onchange = async (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    const file = input.files?.[0];
    if (file) await reportingErrors(() => useFile(file));
    // Without this, choosing the same file again would fire no event.
    input.value = "";
  };
  const hiddenInput = h("input.unseen", { type: "file", accept, onchange });
  return h("label.button", icon("upload"), text, hiddenInput);
}

/**
 * Draws a drop-down menu. A click on an item closes it, and so does Escape.
 * @param {string} text
 * @param {Child[]} items
 * @param {Icon} [iconName]
 */
export function menu(text, items, iconName) {
  const close = (/** @type {Event} */ event) => {
    const menuElement = /** @type {Element} */ (event.currentTarget).closest("details");
    menuElement?.removeAttribute("open");
    menuElement?.querySelector("summary")?.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close(event);
  return h(
    "details.menu",
    { key: text, onkeydown },
    h("summary.button", iconName && icon(iconName), text, icon("chevron")),
    h("div.menu-items", { onclick: close }, items),
  );
}

/**
 * Closes every open menu that a click fell outside of.
 * @param {Event} click
 */
export function closeOtherMenus({ target }) {
  for (const openMenu of document.querySelectorAll(".menu[open]")) {
    if (!openMenu.contains(/** @type {Node} */ (target))) openMenu.removeAttribute("open");
  }
}
