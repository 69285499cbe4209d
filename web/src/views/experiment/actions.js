// What can be done with an experiment.

import { call } from "../../core/api.js";
import { resource } from "../../core/resources.js";
import { href, links, navigate } from "../../core/router.js";
import { session } from "../../core/session.js";
import { submitOnce } from "../../core/submissions.js";
import { hasEnded } from "../../model/results.js";
import { button, linkButton, menu } from "../../ui/buttons.js";
import { askInDialog } from "../../ui/forms.js";
import { applyChange } from "../../ui/messages.js";
import { askBisection } from "../bisect.js";
import { askExclusion } from "../history/exclusions.js";
import { experimentDownloads } from "./downloads.js";
import { queueButtons } from "./progress.js";

/**
 * Draws the buttons that suit an experiment's state and origin, as far as the token allows.
 * @param {Api["Experiment"]} experiment
 */
export function experimentActions(experiment) {
  const { id } = experiment;
  const { mayWrite } = session;
  const isOver = hasEnded(experiment);
  const maySubmitAgain = mayWrite && !isImported(experiment);
  const hasOwnResults = isOver && !isBisection(experiment);
  return [
    mayWrite && !isOver && queueButtons(experiment),
    maySubmitAgain && hasOwnResults && button("Run again", () => rerun({ id }), { icon: "again" }),
    maySubmitAgain &&
      linkButton("Clone and edit", href("/compose", { from: id }), { icon: "edit" }),
    hasOwnResults &&
      linkButton("Compare", href("/compare", { candidate: id }), { icon: "compare" }),
    mayWrite &&
      hasOwnResults &&
      experiment.state === "passed" &&
      linkButton("Write requirements", href(`/experiments/${id}/require`), { icon: "check" }),
    experimentDownloads(experiment),
    mayWrite && isOver && menu("More", rarerActions(experiment)),
  ];
}

/** @param {Api["Experiment"]} experiment */
function isImported({ origin }) {
  return origin === "import";
}

/** @param {Api["Experiment"]} experiment */
function isBisection({ origin }) {
  return origin === "bisection";
}

/**
 * Says whether an experiment ran here, on a program that is built from git.
 * @param {Api["Experiment"]} experiment
 */
function canBeBisected(experiment) {
  const report = resource("/experiments/{id}/report", { id: experiment.id }).data;
  return !isImported(experiment) && Boolean(report?.points.some(({ setup }) => setup.commit));
}

/**
 * Rules out searches and bisections, whose launches were chosen by the values as first read.
 * @param {Api["Experiment"]} experiment
 */
function canBeReread(experiment) {
  const report = resource("/experiments/{id}/report", { id: experiment.id }).data;
  const isSearch = report?.sweeps.some(({ searched }) => searched?.length);
  return !isImported(experiment) && !isBisection(experiment) && !isSearch;
}

/**
 * Submits an experiment again, and opens the new one.
 * @param {{id: number, failed?: boolean}} params With `failed`, only the failed points run.
 */
async function rerun(params) {
  const newExperiment = await applyChange(submitOnce("/experiments/{id}/rerun", params));
  navigate(links.experiment(newExperiment.id));
}

/** @param {Api["Experiment"]} experiment */
function rarerActions(experiment) {
  const { id, progress } = experiment;
  const exclusions = resource("/experiments/{id}/exclusion", { id }).data;
  const seriesCount = exclusions?.series ?? 0;
  const excludedCount = exclusions?.excluded.length ?? 0;
  const canRerunFailures =
    progress.failed > 0 && !isImported(experiment) && !isBisection(experiment);
  const source = () => call("get", "/experiments/{id}/source", { id });
  return [
    canBeBisected(experiment) &&
      button("Bisect", () => askBisection(source, experiment.labels.commit)),
    canRerunFailures && button("Run the failed points again", () => rerun({ id, failed: true })),
    canBeReread(experiment) && button("Reread the logs", () => askRereading(experiment)),
    excludedCount < seriesCount && button("Exclude from histories", () => askExclusion(id)),
    button("Delete", () => askDeletion(experiment)),
  ];
}

/** @param {Api["Experiment"]} experiment */
function askRereading({ id, name }) {
  const question = {
    title: `Reread the logs of ${name}?`,
    text: "The stored logs of its programs are read again, with today's patterns. Nothing is run.",
    dryRun: () => call("get", "/dry-run/reread/{id}", { id }),
    verb: "Reread",
    isDestructive: true,
  };
  askInDialog(question, () => call("post", "/experiments/{id}/reread", { id }));
}

/** @param {Api["Experiment"]} experiment */
function askDeletion({ id, name }) {
  const question = {
    title: `Delete ${name}?`,
    text: "This cannot be undone.",
    dryRun: () => call("get", "/dry-run/delete", { ids: String(id) }),
    verb: "Delete",
    isDestructive: true,
  };
  askInDialog(question, async () => {
    await call("delete", "/experiments/{id}", { id });
    navigate("#/");
  });
}
