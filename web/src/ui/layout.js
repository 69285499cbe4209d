// The parts that every view is made of.

import { Problem } from "../core/api.js";
import { h, withClass } from "../core/dom.js";
import { Pending, refreshAll } from "../core/resources.js";
import { MISSING } from "../model/format.js";
import { button, linkButton } from "./buttons.js";
import { showMessage } from "./messages.js";
import { problemText } from "./prose.js";

const NOT_FOUND = 404;

/**
 * Draws content that needs resources. While they load, what the section showed before stays in
 * place. If one fails, the section shows the problem.
 * @param {() => Child} content
 * @param {string} [key] When the key changes, the old content is not kept.
 * @param {string} [failedTitle] The page's title if the content, which draws the usual one, fails.
 */
export function section(content, key, failedTitle) {
  try {
    return h("div.stack", { key }, content());
  } catch (error) {
    if (error instanceof Pending) {
      const placeholder = h("div.loading", { role: "status" }, "Loading…");
      return h("div.stack", { key, keep: true, "aria-busy": true }, placeholder);
    }
    if (!(error instanceof Problem)) reportError(error);
    const header = failedTitle && pageHeader(failedTitle);
    return h("div.stack", { key }, header, problemCard(Problem.from(error)));
  }
}

/**
 * Draws a problem in place of the content, with a way to go on.
 * @param {Problem} problem
 */
function problemCard(problem) {
  const isGone = problem.details.status === NOT_FOUND;
  return h(
    "div.card.empty",
    { role: "alert" },
    h("p", problemText(problem)),
    isGone
      ? linkButton("See all experiments", "#/")
      : button("Try again", refreshAll, { icon: "again" }),
  );
}

/**
 * Draws a page's title with its breadcrumbs and actions, and names the browser's tab.
 * @param {string} title
 * @param {{trail?: [text: string, href: string][], beside?: Child, below?: Child, actions?: Child}}
 *   [parts]
 */
export function pageHeader(title, { trail, beside, below, actions } = {}) {
  document.title = `${title} · ranksweep`;
  const trailLinks = trail?.map(([text, href]) => h("a", { href }, text));
  return h(
    "div.page-header",
    h(
      "div.page-title",
      trailLinks && h("nav.trail", { "aria-label": "Breadcrumbs" }, trailLinks),
      h("div.row", h("h1", title), beside),
      below && h("div.row.muted", below),
    ),
    actions && h("div.actions", actions),
  );
}

/**
 * Draws a card. `aside` stands at the right of its title.
 * @param {string} title
 * @param {Child} content
 * @param {Child} [aside]
 */
export function card(title, content, aside) {
  return h("section.card", { key: title }, h("div.card-header", h("h2", title), aside), content);
}

/**
 * Says that there is nothing to show, and what the user can do about it.
 * @param {string} title
 * @param {Child} advice
 * @param {Child} [action]
 */
export function emptyState(title, advice, action) {
  return h("div.empty", h("p", h("strong", title), h("span.help", advice)), action);
}

/**
 * Draws names with their values. A missing value is shown as a dash.
 * @param {[name: string, value: Child][]} entries
 */
export function factList(entries) {
  const rows = entries.map(([name, value]) => h("div", h("dt", name), h("dd", value ?? MISSING)));
  return h("dl.facts", rows);
}

/**
 * Draws the card that gives a view's conclusion.
 * @param {{isBad: boolean}} look
 * @param {...Child} content
 */
export function answerCard({ isBad }, ...content) {
  return h(withClass("section.card.answer", isBad && "bad"), { "aria-label": "Answer" }, content);
}

/**
 * Draws one large value with its name.
 * @param {string} name
 * @param {Child} value
 * @param {Child} [remark]
 */
export function tile(name, value, remark) {
  return h("div.tile", h("span.tile-name", name), h("strong", value), h("span.muted", remark));
}

/**
 * Draws text with a button that copies it. `content` is how the text is shown, such as in colours.
 * @param {string} label
 * @param {string} text
 * @param {Child} [content]
 */
export function codeBlock(label, text, content = text) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    showMessage("Copied.");
  };
  return h(
    "div.code",
    h("pre", { tabindex: 0, role: "group", "aria-label": label }, content),
    // Browsers offer the clipboard only on HTTPS and on localhost.
    isSecureContext && button("", copy, { icon: "copy", look: "quiet", label: `Copy ${label}` }),
  );
}
