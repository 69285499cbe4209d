// The home page of a service that has no experiments yet.

import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { href, links, navigate } from "../core/router.js";
import { session } from "../core/session.js";
import { submitOnce } from "../core/submissions.js";
import { button, linkButton } from "../ui/buttons.js";
import { pageHeader } from "../ui/layout.js";
import { applyChange } from "../ui/messages.js";
import { prose } from "../ui/prose.js";

export function welcomeView() {
  const advice = session.mayWrite
    ? "Run a ready-made experiment with one click, write your own, or use `ranksweep run FILE`."
    : "Nothing has run yet. Experiments show here as soon as someone submits them.";
  return [
    h(
      "div.welcome",
      pageHeader("Which is faster, and when did it get slower?"),
      h("p.muted", prose(advice)),
    ),
    session.mayWrite && h("div.cards", resource("/templates").need().map(templateCard)),
  ];
}

/**
 * Draws a template that can be run or edited. The first one is the recommended start.
 * @param {Api["Template"]} template
 * @param {number} index
 */
function templateCard({ name, title, source }, index) {
  const submit = async () => {
    const { id } = await applyChange(submitOnce("/experiments", {}, source));
    navigate(links.experiment(id));
  };
  const look = index === 0 ? "primary" : undefined;
  const runButton = button("Run", submit, { icon: "play", look, label: `Run ${name}` });
  const editButton = linkButton("Edit first", href("/compose", { template: name }), {
    look: "quiet",
  });
  return h(
    "section.card.template",
    h("h2", name),
    h("p.muted", title),
    h("div.actions", runButton, editButton),
  );
}
