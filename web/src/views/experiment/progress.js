// An experiment that has not ended: how far it is, and its place in the queue.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, duration } from "../../model/format.js";
import { badge, retryBadge } from "../../ui/badges.js";
import { button } from "../../ui/buttons.js";
import { askInDialog, field } from "../../ui/forms.js";
import { applyChange } from "../../ui/messages.js";
import { prose } from "../../ui/prose.js";

/**
 * Draws how many launches have finished, and what the experiment waits for or how long it has left.
 * @param {Api["Experiment"]} experiment
 */
export function progressBar({ name, state, waiting, progress }) {
  const { planned, starts, passed, failed, retries, seconds_left: secondsLeft } = progress;
  const finished = passed + failed;
  const widthOf = (/** @type {number} */ launches) => ({
    style: `width: ${(100 * launches) / planned}%`,
  });
  const barAttributes = {
    role: "progressbar",
    "aria-label": `Launches of ${name}`,
    "aria-valuenow": finished,
    "aria-valuemax": planned,
  };
  const showsTimeLeft = secondsLeft != null && state === "running";
  return h(
    "div.progress",
    h("div.bar", barAttributes, h("span", widthOf(passed)), h("span.bad", widthOf(failed))),
    h(
      "div.row.muted",
      h("span", `${finished.toLocaleString("en")} of ${count(planned, "launch", "launches")}`),
      starts != null && h("span", `which share ${count(starts, "start")} of MPI`),
      failed > 0 && badge("failed", `${failed} failed`),
      retryBadge(retries),
      waiting && h("span", "Waiting: ", prose(waiting)),
      showsTimeLeft && h("strong.push", `about ${duration(Math.ceil(secondsLeft))} left`),
    ),
  );
}

/**
 * Draws the buttons that move, pause, resume and cancel an experiment.
 * @param {Api["Experiment"]} experiment
 * @param {string} [look]
 */
export function queueButtons(experiment, look) {
  const { id, state } = experiment;
  const pause = () => applyChange(call("post", "/experiments/{id}/pause", { id }));
  const resume = () => applyChange(call("post", "/experiments/{id}/resume", { id }));
  return [
    button("Priority", () => askPriority(experiment), { icon: "up", look }),
    state === "paused"
      ? button("Resume", resume, { icon: "play", look })
      : button("Pause", pause, { icon: "pause", look }),
    button("Cancel", () => askCancellation(experiment), { icon: "stop", look }),
    experiment.is_in_backfill &&
      button("Cancel range", () => askCancellationOfRange(id), { icon: "stop", look }),
  ];
}

/** @param {number} id One of the experiments of a backfill. */
function askCancellationOfRange(id) {
  const question = {
    title: "Cancel the rest of this range of commits?",
    dryRun: () => call("get", "/dry-run/cancel-backfill/{id}", { id }),
    verb: "Cancel the range",
    isDestructive: true,
  };
  askInDialog(question, () => call("post", "/experiments/{id}/backfill/cancel", { id }));
}

/** @param {Api["Experiment"]} experiment */
function askCancellation({ id, name }) {
  const question = {
    title: `Cancel ${name}?`,
    dryRun: () => call("get", "/dry-run/cancel/{id}", { id }),
    verb: "Cancel the experiment",
    isDestructive: true,
  };
  askInDialog(question, () => call("post", "/experiments/{id}/cancel", { id }));
}

/** @param {Api["Experiment"]} experiment */
function askPriority({ id, name, priority }) {
  const input = h("input", { name: "priority", type: "number", required: true, value: priority });
  const help = "Higher goes first, from the next launch on. The default is 0.";
  const question = {
    title: `Move ${name} in the queue`,
    fields: field("Priority", input, help),
    verb: "Set",
  };
  askInDialog(question, (answers) =>
    call("patch", "/experiments/{id}", { id }, { priority: Number(answers.priority) }),
  );
}
