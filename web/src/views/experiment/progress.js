// An experiment that has not ended: how far it is, and its place in the queue.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count, duration } from "../../model/format.js";
import { badge } from "../../ui/badges.js";
import { button } from "../../ui/controls.js";
import { ask, changing, field, prose } from "../../ui/feedback.js";

/** @param {Api["Experiment"]} experiment */
export function progress({ name, state, waiting, progress: own }) {
  const { planned, passed, failed, retries, seconds_left: left } = own;
  const share = (/** @type {number} */ part) => ({ style: `width: ${(100 * part) / planned}%` });
  const bar = {
    role: "progressbar",
    "aria-label": `Launches of ${name}`,
    "aria-valuenow": passed + failed,
    "aria-valuemax": planned,
  };
  return h(
    "div.progress",
    h("div.bar", bar, h("span", share(passed)), h("span.bad", share(failed))),
    h(
      "div.row.muted",
      h(
        "span",
        `${(passed + failed).toLocaleString("en")} of ${count(planned, "launch", "launches")}`,
      ),
      failed > 0 && badge("failed", `${failed} failed`),
      retryBadge(retries),
      waiting && h("span", "Waiting: ", prose(waiting)),
      left != null &&
        state === "running" &&
        h("strong.push", `about ${duration(Math.ceil(left))} left`),
    ),
  );
}

/** @param {number} retries */
export function retryBadge(retries) {
  return retries > 0 && badge("warning", count(retries, "retry", "retries"));
}

/** @param {Api["Experiment"]} experiment @param {string} [look] */
export function queueButtons(experiment, look) {
  const { id, name, state } = experiment;
  const pause = () => changing(call("post", "/experiments/{id}/pause", { id }));
  const resume = () => changing(call("post", "/experiments/{id}/resume", { id }));
  const cancel = () =>
    ask(
      {
        title: `Cancel ${name}?`,
        text: "Finished launches stay.",
        verb: "Cancel the experiment",
        isDestructive: true,
      },
      () => call("post", "/experiments/{id}/cancel", { id }),
    );
  return [
    button("Priority", () => askPriority(experiment), { icon: "up", look }),
    state === "paused"
      ? button("Resume", resume, { icon: "play", look })
      : button("Pause", pause, { icon: "pause", look }),
    button("Cancel", cancel, { icon: "stop", look }),
  ];
}

/** @param {Api["Experiment"]} experiment */
function askPriority({ id, name, priority }) {
  const input = h("input", { name: "priority", type: "number", required: true, value: priority });
  const help = "Higher goes first, from the next launch on. The default is 0.";
  ask(
    { title: `Move ${name} in the queue`, fields: field("Priority", input, help), verb: "Set" },
    (answers) => call("patch", "/experiments/{id}", { id }, { priority: Number(answers.priority) }),
  );
}
