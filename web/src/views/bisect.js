// The dialog that starts a bisection.

import { h } from "../core/dom.js";
import { links, navigate } from "../core/router.js";
import { submitOnce } from "../core/submissions.js";
import { askInDialog, field } from "../ui/forms.js";

/**
 * Asks for the two ends, queues the bisection, and opens it.
 * @param {() => Promise<string>} getSource Gives the experiment's text.
 * @param {string} [badEnd] The revision that is offered as the bad end.
 */
export function askBisection(getSource, badEnd = "HEAD") {
  const revisionInput = (/** @type {string} */ name, value = "") =>
    h("input", { name, value, required: true, spellcheck: "false", autocapitalize: "off" });
  const capInput = h("input", { name: "cap", type: "number", min: 1, placeholder: "1000" });
  const question = {
    title: "Bisect",
    text: "Finds the commits between two revisions at which the result changed.",
    fields: [
      field("Good end", revisionInput("good"), "A branch, tag or hash from before the change."),
      field("Bad end", revisionInput("bad", badEnd), "A later one, which has the change."),
      field("Metric", h("input", { name: "metric", placeholder: "the primary one" })),
      field("Most launches", capInput),
    ],
    verb: "Bisect",
  };
  askInDialog(question, async ({ good, bad, metric, cap }) => {
    const query = {
      good: good.trim(),
      bad: bad.trim(),
      metric: metric.trim() || undefined,
      max_launches: cap ? Number(cap) : undefined,
    };
    const { id } = await submitOnce("/bisections", query, await getSource());
    navigate(links.experiment(id));
  });
}
