// What the draft would do, and the ways to submit it.

import { apiUrl, call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { links, navigate, route } from "../../core/router.js";
import { session } from "../../core/session.js";
import { submitOnce } from "../../core/submissions.js";
import { count, duration, quantity, threeFigures } from "../../model/format.js";
import { button } from "../../ui/buttons.js";
import { codeBlock } from "../../ui/layout.js";
import { applyChange } from "../../ui/messages.js";
import { problemText, prose } from "../../ui/prose.js";
import { commitButtons } from "./commits.js";

/** @typedef {import("./draft.js").Draft} Draft */

/**
 * Draws the result of the draft's check, with the buttons that submit it.
 * @param {Draft} draft
 */
export function submitPanel(draft) {
  const statusAttributes = { id: "verdict", role: "status", "aria-busy": draft.isChecking };
  return h(
    "div.verdict",
    h("div", statusAttributes, checkResult(draft)),
    session.mayWrite && h("div.actions", submitButtons(draft), commitButtons(draft)),
  );
}

/** @param {Draft} draft */
function checkResult({ outage, problem, checked }) {
  if (outage) {
    const promise = "Your changes are kept. The form and the text agree again once it answers.";
    return h("p.callout", problemText(outage), h("span.help", promise));
  }
  if (problem) return h("p.callout.bad", problemText(problem));
  return checked ? planSummary(checked) : "Checking…";
}

/**
 * Draws how large the experiment is, and what it is expected to cost.
 * @param {Api["Checked"]} checked
 */
function planSummary(checked) {
  const {
    expected_seconds: seconds,
    memory_per_host: bytesPerHost,
    node_hours: nodeHours,
  } = checked;
  return [
    h("strong", `${count(checked.point_count, "point")}, ${launchCountText(checked)}`),
    h(
      "div.dotted.muted",
      seconds != null && h("span", `about ${duration(seconds)}`),
      bytesPerHost != null && h("span", `${quantity(bytesPerHost, "B")} per host`),
      nodeHours != null && h("span", `${threeFigures(nodeHours)} node-hours`),
    ),
    checked.notes.map((note) => h("small.reason", prose(note))),
  ];
}

/**
 * Writes the number of launches, as a range if it depends on the results, and the starts of MPI
 * that they share.
 * @param {Api["Checked"]} checked
 */
function launchCountText({ launches: fewest, most_launches: most, starts }) {
  const mostText = count(most, "launch", "launches");
  const sharing = starts == null ? "" : ` in ${count(starts, "start")} of MPI`;
  if (most <= fewest) return mostText + sharing;
  const fewestText = fewest.toLocaleString("en");
  const range = `${fewestText} to ${mostText}`;
  return sharing ? `${range} (the first ${fewestText}${sharing})` : range;
}

/**
 * Draws the button that runs the draft. One with a schedule can be scheduled too, or be saved as
 * the schedule that is being edited.
 * @param {Draft} draft
 */
function submitButtons(draft) {
  const editedName = route().query.schedule;
  const runNow = async () => {
    const source = await draft.finalSource();
    const { id } = await applyChange(submitOnce("/experiments", {}, source));
    navigate(links.experiment(id));
  };
  const schedule = async () => {
    const source = await draft.finalSource();
    const saving = editedName
      ? call("put", "/schedules/{name}", { name: editedName }, source)
      : call("post", "/schedules", { replace: false }, source);
    await applyChange(saving, editedName ? "Saved." : "Scheduled.");
    navigate("#/schedules");
  };
  const disabled = Boolean(draft.problem) && !draft.isChecking;
  if (!draft.document?.schedule) {
    return button("Run", runNow, { icon: "play", look: "primary", disabled });
  }
  return [
    button("Run once", runNow, { icon: "play", disabled }),
    button("Schedule", schedule, { icon: "clock", look: "primary", disabled }),
  ];
}

/**
 * Draws a shell command that submits the draft.
 * @param {Draft} draft
 */
export function curlCard(draft) {
  const editedName = draft.document?.schedule && route().query.schedule;
  const path = draft.document?.schedule ? "/schedules" : "/experiments";
  const url = editedName ? apiUrl("/schedules/{name}", { name: editedName }) : apiUrl(path);
  // The shell gets the URL in single quotes, so it must hold none itself.
  const quotableUrl = url.replaceAll("'", "%27");
  const delimiter = hereDocumentDelimiter(draft.source);
  const command = [
    `curl ${editedName ? "-X PUT " : ""}-H "Authorization: Bearer $RANKSWEEP_TOKEN" \\`,
    `  --data-binary @- '${quotableUrl}' <<'${delimiter}'`,
    draft.source.trimEnd(),
    delimiter,
  ].join("\n");
  return h(
    "details.card",
    h("summary", "The same with curl"),
    codeBlock("the curl command", command),
  );
}

/**
 * Returns a word to end a here-document with, which is not a line of its text.
 * @param {string} text
 */
function hereDocumentDelimiter(text) {
  const lines = text.split("\n");
  let delimiter = "TOML";
  while (lines.includes(delimiter)) delimiter += "_";
  return delimiter;
}
