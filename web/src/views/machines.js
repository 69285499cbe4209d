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
import { button, linkButton } from "../ui/buttons.js";
import { selectOptions } from "../ui/controls.js";
import { askInDialog, field } from "../ui/forms.js";
import { card, pageHeader, section } from "../ui/layout.js";
import { prose } from "../ui/prose.js";
import { table } from "../ui/table.js";
import { notesCard } from "./history/notes.js";

/**
 * What the doctor found when it last ran from this page.
 * @type {Api["Finding"][] | "running" | undefined}
 */
let doctorFindings;

export function machinesView() {
  const machines = resource("/machines");
  const launchers = resource("/launchers");
  const notes = resource("/notes");
  const machineSection = section(() => machineTable(machines.need()));
  const launcherSection = section(() => launcherTable(launchers.need()));
  const doctorButton = session.mayWrite && button("Run the doctor", runDoctor, { icon: "play" });
  return [
    pageHeader("Machines", {
      below:
        "A machine is a label for where launches run. It keeps its histories when its hosts change their names.",
    }),
    card("Machines", machineSection),
    card("Launchers", [launcherSection, doctorReport()], doctorButton),
    section(() => notesCard(notes.need())),
  ];
}

/** @param {Api["Machine"][]} machines */
function machineTable(machines) {
  if (machines.length === 0) {
    return h("p.muted", "A machine shows here once an experiment is submitted to it.");
  }
  const actionsCell = (/** @type {Api["Machine"]} */ { name }) => [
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
      session.mayWrite && { title: "Actions", look: "end", cell: actionsCell },
    ],
    machines,
  );
}

/** @param {string} name */
function askName(name) {
  const question = {
    title: `Rename ${name}`,
    text: "The machine keeps its histories.",
    fields: field("New name", h("input", { name: "name", required: true, value: name })),
    verb: "Rename",
  };
  askInDialog(question, (answers) =>
    call("patch", "/machines/{name}", { name }, { name: answers.name }),
  );
}

/**
 * Asks which other machine to merge one into.
 * @param {string} name
 * @param {Api["Machine"][]} machines
 */
function askMerge(name, machines) {
  const otherNames = machines.map((machine) => machine.name).filter((other) => other !== name);
  /** @type {import("../ui/forms.js").Question} */
  const question = {
    title: `Merge ${name}`,
    text: "The chosen machine takes over this one's histories and future results. This cannot be undone.",
    fields: field("Into", h("select", { name: "name" }, selectOptions(otherNames))),
    dryRun: (answers) => call("get", "/dry-run/merge/{name}", { name, into: answers.name }),
    dryRunField: "name",
    verb: "Merge",
    isDestructive: true,
  };
  askInDialog(question, (answers) =>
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
      session.mayWrite && { title: "Actions", look: "end", cell: hostCheckButtons },
    ],
    launchers,
  );
}

/** Ready-made sweeps that find a slow part of a cluster. */
const HOST_CHECKS = [
  { title: "Find a slow node", each: "node", kernel: "stream", sweepLines: ["ranks = 1"] },
  {
    title: "Find a slow link",
    each: "pair",
    kernel: "pingpong",
    sweepLines: ["ranks = 2", 'size = "1MiB"'],
  },
];

/**
 * Draws a link for each host check, which opens it in the editor. The local machine gets none.
 * @param {Api["LauncherInfo"]} launcher
 */
function hostCheckButtons(launcher) {
  if (launcher.machine === "local") return null;
  return HOST_CHECKS.map(({ title, each, kernel, sweepLines }) => {
    const toml = `name = "every-${each}"

[sweep]
kernel = "${kernel}"
each = "${each}"
${sweepLines.join("\n")}

[run]
launcher = ${toToml(launcher.name)}
launches = 6
`;
    return linkButton(title, href("/compose", { toml }), { look: "quiet" });
  });
}

async function runDoctor() {
  doctorFindings = "running";
  redraw();
  const pendingFindings = call("post", "/doctor");
  doctorFindings = await pendingFindings.catch(() => undefined);
  redraw();
  // If the request failed, this passes its error on for the button to show.
  await pendingFindings;
}

function doctorReport() {
  if (!doctorFindings) return null;
  if (doctorFindings === "running") {
    const text = "Trying each launcher. This takes longer if a machine or its queue is busy.";
    return h("div.loading", { role: "status" }, text);
  }
  return table(
    "What the doctor found",
    [
      { title: "Result", cell: ({ severity }) => badge(severity) },
      { title: "Subject", cell: ({ subject }) => subject },
      { title: "Finding", look: "wide", cell: ({ message }) => prose(message) },
    ],
    doctorFindings,
  );
}
