import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { resource } from "../core/resources.js";
import { go, href, links } from "../core/router.js";
import { session } from "../core/session.js";
import { MISSING } from "../model/format.js";
import { toToml } from "../model/toml.js";
import { badge, when } from "../ui/badges.js";
import { button, linkButton } from "../ui/controls.js";
import { ask, changing, prose } from "../ui/feedback.js";
import { empty, pageHeader } from "../ui/layout.js";
import { table } from "../ui/table.js";

export function schedulesView() {
  const schedules = resource("/schedules").need();
  const advice =
    'An experiment recurs once it has a line such as `schedule = { cron = "0 2 * * *", zone = "UTC" }`.';
  return [
    pageHeader("Schedules", {
      actions: session.mayWrite && button("New schedule", startSchedule, { icon: "plus" }),
    }),
    h(
      "div.card",
      schedules.length > 0
        ? scheduleTable(schedules)
        : empty("Nothing is scheduled.", prose(advice)),
    ),
  ];
}

/** Opens the first template, set to run each night. */
async function startSchedule() {
  const [{ source }] = await call("get", "/templates");
  const { timeZone: zone } = Intl.DateTimeFormat().resolvedOptions();
  const edits = [
    { path: ["name"], value: '"nightly"' },
    { path: ["schedule"], value: toToml({ cron: "0 2 * * *", zone }) },
  ];
  const edited = await call("post", "/edit", {}, { source, edits });
  go(href("/compose", { toml: edited.source }));
}

/** @param {Api["Scheduled"][]} schedules */
function scheduleTable(schedules) {
  const state = (/** @type {Api["Scheduled"]} */ { paused, error }) => [
    paused ? badge("paused") : error ? badge("error", "did not start") : badge("ok", "active"),
    error && h("small.reason", prose(error)),
  ];
  return table(
    "Schedules",
    [
      {
        title: "Name",
        cell: ({ name }) => h("a.name", { href: href("/", { search: name }) }, name),
      },
      { title: "When", cell: ({ cron, zone }) => [h("code", cron), " ", h("span.muted", zone)] },
      { title: "State", cell: state },
      { title: "Next", cell: ({ paused, next_at: next }) => (paused ? MISSING : when(next)) },
      {
        title: "Last",
        cell: ({ last_experiment: id }) =>
          id ? h("a", { href: links.experiment(id) }, `#${id}`) : MISSING,
      },
      session.mayWrite && { title: "Actions", look: "end", cell: actions },
    ],
    schedules,
  );
}

/** @param {Api["Scheduled"]} schedule */
function actions({ name, paused, source }) {
  const look = "quiet";
  const pause = () => changing(call("post", "/schedules/{name}/pause", { name }));
  const resume = () => changing(call("post", "/schedules/{name}/resume", { name }));
  const remove = () =>
    ask(
      {
        title: `Remove ${name}?`,
        text: "Its experiments stay.",
        verb: "Remove",
        isDestructive: true,
      },
      () => call("delete", "/schedules/{name}", { name }),
    );
  return [
    linkButton("Edit", href("/compose", { toml: source }), { icon: "edit", look }),
    paused
      ? button("Resume", resume, { icon: "play", look })
      : button("Pause", pause, { icon: "pause", look }),
    button("Remove", remove, { icon: "bin", look }),
  ];
}
