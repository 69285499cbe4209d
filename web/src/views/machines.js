// Where launches run: machines, their launchers and their notes.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { resource } from "../core/resources.js";
import { href } from "../core/router.js";
import { session } from "../core/session.js";
import { count } from "../model/format.js";
import { toToml } from "../model/toml.js";
import { badge } from "../ui/badges.js";
import { button, linkButton, options } from "../ui/controls.js";
import { ask, field, prose } from "../ui/feedback.js";
import { card, pageHeader, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { notesCard } from "./history/corrections.js";

/** What the doctor found when it last ran from this page. @type {Api["Finding"][] | "running" | undefined} */
let findings;

export function machinesView() {
  const [machines, launchers, notes] = [
    resource("/machines"),
    resource("/launchers"),
    resource("/notes"),
  ];
  return [
    pageHeader("Machines", {
      below: "A machine is a label for where launches run. Its histories outlive its host names.",
    }),
    card(
      "Machines",
      section(() => machineTable(machines.need())),
    ),
    card(
      "Launchers",
      [section(() => launcherTable(launchers.need())), diagnosis()],
      session.mayWrite && button("Run the doctor", runDoctor, { icon: "play" }),
    ),
    section(() => notesCard(notes.need())),
  ];
}

/** @param {Api["Machine"][]} machines */
function machineTable(machines) {
  if (machines.length === 0)
    return h("p.muted", "A machine shows here once an experiment is submitted to it.");
  const actions = (/** @type {Api["Machine"]} */ { name }) => [
    button("Rename", () => askName(name), { icon: "edit", look: "quiet" }),
    machines.length > 1 &&
      button("Merge", () => askMerge(name, machines), { icon: "right", look: "quiet" }),
  ];
  return table(
    "Machines",
    [
      { title: "Name", cell: ({ name }) => h("strong", name) },
      { title: "In the settings", look: "wide", cell: ({ labels }) => labels.join(", ") },
      {
        title: "History",
        cell: ({ name, series }) =>
          h("a", { href: href("/series", { machine: name }) }, count(series, "series", "series")),
      },
      session.mayWrite && { title: "Actions", look: "end", cell: actions },
    ],
    machines,
  );
}

/** @param {string} name */
function askName(name) {
  const fields = field("New name", h("input", { name: "name", required: true, value: name }));
  ask(
    { title: `Rename ${name}`, text: "Its histories go on.", fields, verb: "Rename" },
    (answers) => call("patch", "/machines/{name}", { name }, { name: answers.name }),
  );
}

/** @param {string} name @param {Api["Machine"][]} machines */
function askMerge(name, machines) {
  const others = machines.map((machine) => machine.name).filter((own) => own !== name);
  const fields = field("Into", h("select", { name: "name" }, options(others)));
  const text =
    "The other machine takes its histories and all its future results. This cannot be undone.";
  ask({ title: `Merge ${name}`, text, fields, verb: "Merge", isDestructive: true }, (answers) =>
    call("post", "/machines/{name}/merge", { name }, { name: answers.name }),
  );
}

/** @param {Api["LauncherInfo"][]} launchers */
function launcherTable(launchers) {
  return table(
    "Launchers",
    [
      { title: "Name", cell: ({ name }) => h("strong", name) },
      { title: "Kind", cell: ({ kind }) => kind },
      { title: "Machine", cell: ({ machine }) => machine },
      session.mayWrite && { title: "Actions", look: "end", cell: hostChecks },
    ],
    launchers,
  );
}

/** Experiments that find a slow node or link, ready to be run. @param {Api["LauncherInfo"]} launcher */
function hostChecks({ name, machine }) {
  /** @param {string} text @param {string} each @param {string} kernel @param {string} more */
  const link = (text, each, kernel, more) => {
    const sweep = `[sweep]\nkernel = "${kernel}"\neach = "${each}"\n${more}`;
    const toml = `name = "every-${each}"\n\n${sweep}\n\n[run]\nlauncher = ${toToml(name)}\nlaunches = 6\n`;
    return linkButton(text, href("/compose", { toml }), { look: "quiet" });
  };
  return (
    machine !== "local" && [
      link("Find a slow node", "node", "stream", "ranks = 1"),
      link("Find a slow link", "pair", "pingpong", 'ranks = 2\nsize = "1MiB"'),
    ]
  );
}

async function runDoctor() {
  findings = "running";
  redraw();
  const trial = call("post", "/doctor");
  findings = await trial.catch(() => undefined);
  redraw();
  await trial;
}

function diagnosis() {
  if (findings === "running") {
    return h(
      "div.loading",
      { role: "status" },
      "Trying each launcher. A busy machine or queue makes this wait.",
    );
  }
  return (
    findings &&
    table(
      "What the doctor found",
      [
        { title: "Result", cell: ({ severity }) => badge(severity) },
        { title: "Subject", cell: ({ subject }) => subject },
        { title: "Finding", look: "wide", cell: ({ message }) => prose(message) },
      ],
      findings,
    )
  );
}
