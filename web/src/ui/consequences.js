// What a destructive action would remove, and what depends on that.

import { h } from "../core/dom.js";
import { prose } from "./prose.js";

/**
 * Draws the answer of a dry run, or that it is still to come.
 * @param {Api["Consequences"] | undefined} consequences
 */
export function consequenceLists(consequences) {
  const attributes = { role: "status", "aria-busy": !consequences };
  if (!consequences) return h("div.consequences", attributes, "Looking at what this affects…");
  const { removes, dependents } = consequences;
  return h(
    "div.consequences",
    attributes,
    removes.length > 0 ? titledList("This removes", removes) : "This removes nothing.",
    dependents.length > 0 && titledList("What depends on it", dependents),
  );
}

/**
 * @param {string} title
 * @param {Api["Consequence"][]} items
 */
function titledList(title, items) {
  const listItems = items.map(({ text }) => h("li", prose(text)));
  return [h("strong", title), h("ul", listItems)];
}
