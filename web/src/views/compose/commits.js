// Runs the draft over a range of commits, or searches one.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { navigate } from "../../core/router.js";
import { count } from "../../model/format.js";
import { button } from "../../ui/buttons.js";
import { askInDialog, field } from "../../ui/forms.js";
import { showMessage } from "../../ui/messages.js";
import { askBisection } from "../bisect.js";

/**
 * Draws the buttons, if the draft measures a program that is built from git.
 * @param {import("./draft.js").Draft} draft
 */
export function commitButtons(draft) {
  const isFromGit = Boolean(draft.checked?.commits.length);
  if (!isFromGit) return null;
  return [
    button("Run over commits", () => askForRange(draft)),
    button("Bisect", () => askBisection(() => draft.finalSource())),
  ];
}

/** @param {import("./draft.js").Draft} draft */
function askForRange(draft) {
  const input = h("input", { name: "commits", required: true, placeholder: "HEAD~30..HEAD" });
  const question = {
    title: "Run over commits",
    text: "Each commit that is not measured yet gets an experiment, coarse first.",
    fields: field("Commits", input, "A..B stands for the commits after A, up to B."),
    verb: "Run",
  };
  askInDialog(question, async ({ commits }) => {
    const backfill = await call("post", "/backfills", { commits }, await draft.finalSource());
    const pending = backfill.commits.filter(({ skipped }) => !skipped);
    const inRange = count(backfill.commits.length, "commit");
    showMessage(`The range has ${inRange}, with ${pending.length} to measure.`);
    navigate("#/");
  });
}
