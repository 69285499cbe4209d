// The experiments that recur.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { href, links, navigate } from "../core/router.js";
import { session } from "../core/session.js";
import { MISSING } from "../model/format.js";
import { toToml } from "../model/toml.js";
import { badge, timeAgo } from "../ui/badges.js";
import { button, linkButton } from "../ui/buttons.js";
import { askInDialog } from "../ui/forms.js";
import { emptyState, pageHeader } from "../ui/layout.js";
import { applyChange } from "../ui/messages.js";
import { prose } from "../ui/prose.js";
import { table } from "../ui/table.js";

export function schedulesView() {
  const schedules = resource("/schedules").need();
  const advice =
    'An experiment recurs once it has a line such as `schedule = { cron = "0 2 * * *", zone = "UTC" }`.';
  return [
    pageHeader("Schedules", {
      actions:
        session.mayWrite &&
        button("New schedule", () => composeSchedule(schedules), { icon: "plus" }),
    }),
    h(
      "div.card",
      schedules.length > 0
        ? scheduleTable(schedules)
        : emptyState("Nothing is scheduled.", prose(advice)),
    ),
  ];
}

/**
 * Opens the editor on the first template, changed to run each night under a name that is free.
 * @param {Api["Scheduled"][]} schedules
 */
async function composeSchedule(schedules) {
  const takenNames = new Set(schedules.map(({ name }) => name));
  let freeName = "nightly";
  for (let number = 2; takenNames.has(freeName); number++) freeName = `nightly-${number}`;
  const [{ source }] = await call("get", "/templates");
  const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
  const edits = [
    { path: ["name"], value: toToml(freeName) },
    { path: ["schedule"], value: toToml({ cron: "0 2 * * *", zone }) },
  ];
  const edited = await call("post", "/edit", {}, { source, edits });
  navigate(href("/compose", { toml: edited.source }));
}

/** @param {Api["Scheduled"][]} schedules */
function scheduleTable(schedules) {
  return table(
    "Schedules",
    [
      {
        title: "Name",
        cell: ({ name }) => h("a.name", { href: href("/", { search: name }) }, name),
      },
      { title: "When", cell: whenCell },
      { title: "State", cell: stateCell },
      {
        title: "Next",
        cell: ({ paused, next_at: nextAt }) => (paused ? MISSING : timeAgo(nextAt)),
      },
      { title: "Last", cell: lastExperimentCell },
      session.mayWrite && { title: "Actions", look: "end", cell: actionsCell },
    ],
    schedules,
  );
}

/** @param {Api["Scheduled"]} schedule */
function whenCell({ cron, zone, every_commit: everyCommit }) {
  return [h("code", cron), " ", h("span.muted", everyCommit ? `${zone}, every commit` : zone)];
}

/** @param {Api["Scheduled"]} schedule */
function stateCell({ paused, error, every_commit: everyCommit }) {
  const reason = error && h("small.reason", prose(error));
  if (paused) return [badge("paused"), reason];
  if (error) return [badge("error", everyCommit ? "left commits out" : "did not start"), reason];
  return badge("ok", "active");
}

/** @param {Api["Scheduled"]} schedule */
function lastExperimentCell({ last_experiment: id }) {
  return id ? h("a", { href: links.experiment(id) }, `#${id}`) : MISSING;
}

/** @param {Api["Scheduled"]} schedule */
function actionsCell({ name, paused, source }) {
  const look = "quiet";
  const pause = () => applyChange(call("post", "/schedules/{name}/pause", { name }));
  const resume = () => applyChange(call("post", "/schedules/{name}/resume", { name }));
  return [
    linkButton("Edit", href("/compose", { toml: source, schedule: name }), { icon: "edit", look }),
    paused
      ? button("Resume", resume, { icon: "play", look })
      : button("Pause", pause, { icon: "pause", look }),
    button("Remove", () => askRemoval(name), { icon: "bin", look }),
  ];
}

/** @param {string} name */
function askRemoval(name) {
  const question = {
    title: `Remove ${name}?`,
    dryRun: () => call("get", "/dry-run/remove-schedule/{name}", { name }),
    verb: "Remove",
    isDestructive: true,
  };
  askInDialog(question, () => call("delete", "/schedules/{name}", { name }));
}
