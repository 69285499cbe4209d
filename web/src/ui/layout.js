// The parts that every view is made of.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { Pending, refresh } from "../core/resources.js";
import { MISSING } from "../model/format.js";
import { button, linkButton } from "./controls.js";
import { explain, tell } from "./feedback.js";

const NOT_FOUND = 404;

/**
 * Draws what needs resources. While they load, what it showed before stays in place.
 * @param {() => Child} content
 * @param {string} [key] Another key starts from nothing.
 * @param {string} [failedTitle] Heads the page when the content, which has its own title, fails.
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
    return h("div.stack", { key }, header, failure(Problem.from(error)));
  }
}

/** @param {Problem} problem */
function failure(problem) {
  const isGone = problem.found.status === NOT_FOUND;
  return h(
    "div.card.empty",
    { role: "alert" },
    h("p", explain(problem)),
    isGone
      ? linkButton("See all experiments", "#/")
      : button("Try again", refresh, { icon: "again" }),
  );
}

/**
 * It also names the browser's tab.
 * @param {string} title
 * @param {{trail?: [text: string, href: string][], beside?: Child, below?: Child, actions?: Child}} [parts]
 */
export function pageHeader(title, { trail, beside, below, actions } = {}) {
  document.title = `${title} · ranksweep`;
  const steps = trail?.map(([text, href]) => h("a", { href }, text));
  return h(
    "div.page-header",
    h(
      "div.page-title",
      steps && h("nav.trail", { "aria-label": "Breadcrumbs" }, steps),
      h("div.row", h("h1", title), beside),
      below && h("div.row.muted", below),
    ),
    actions && h("div.actions", actions),
  );
}

/** @param {string} title @param {Child} content @param {Child} [aside] */
export function card(title, content, aside) {
  return h("section.card", { key: title }, h("div.card-header", h("h2", title), aside), content);
}

/** @param {string} title @param {Child} advice @param {Child} [action] */
export function empty(title, advice, action) {
  return h("div.empty", h("p", h("strong", title), h("span.help", advice)), action);
}

/** Names with their values. @param {[string, Child][]} entries */
export function facts(entries) {
  const pair = (/** @type {[string, Child]} */ [name, value]) =>
    h("div", h("dt", name), h("dd", value ?? MISSING));
  return h("dl.facts", entries.map(pair));
}

/** @param {string} name @param {Child} value @param {Child} [remark] */
export function tile(name, value, remark) {
  return h("div.tile", h("span.tile-name", name), h("strong", value), h("span.muted", remark));
}

/** Text to be copied. @param {string} label @param {string} text @param {Child} [shown] */
export function codeBlock(label, text, shown = text) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    tell("Copied.");
  };
  return h(
    "div.code",
    h("pre", { tabindex: 0, role: "group", "aria-label": label }, shown),
    // Browsers offer the clipboard only on HTTPS and on localhost.
    isSecureContext && button("", copy, { icon: "copy", look: "quiet", label: `Copy ${label}` }),
  );
}
