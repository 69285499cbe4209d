// What people add to histories: exclusions and notes.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { session } from "../../core/session.js";
import { dateTime } from "../../model/format.js";
import { button, options } from "../../ui/controls.js";
import { ask, changing, field, tell } from "../../ui/feedback.js";
import { card } from "../../ui/layout.js";
import { table } from "../../ui/table.js";

/** @param {number} id The experiment. @param {number} [series] Offered as the only one to exclude it from. */
export function askExclusion(id, series) {
  const scopes = options([
    ["one", "this series"],
    ["all", "every series"],
  ]);
  const fields = [
    field(
      "Reason",
      h("input", { name: "reason", required: true, placeholder: "a backup was running" }),
    ),
    series && field("From", h("select", { name: "scope" }, scopes)),
  ];
  const text = "It stays on the charts, and no longer counts for levels or alerts.";
  ask(
    { title: `Exclude experiment ${id}`, text, fields, verb: "Exclude" },
    async ({ reason, scope }) => {
      await call(
        "put",
        "/experiments/{id}/exclusion",
        { id, series: scope === "one" ? series : undefined },
        { reason },
      );
      tell("Excluded.");
    },
  );
}

/** @param {number} id The experiment. @param {number} [series] */
export function restore(id, series) {
  return changing(call("delete", "/experiments/{id}/exclusion", { id, series }), "Restored.");
}

/** @param {Api["Note"][]} notes @param {string} [machine] The one that a new note is about by default. */
export function notesCard(notes, machine) {
  const machines = resource("/machines").data ?? [];
  const remove = (/** @type {Api["Note"]} */ { id, text }) =>
    ask({ title: "Remove this note?", text, verb: "Remove", isDestructive: true }, () =>
      call("delete", "/notes/{id}", { id }),
    );
  const rows = table(
    "Notes",
    [
      { title: "Date", cell: (note) => dateTime(note.at) },
      { title: "Note", look: "wide", cell: (note) => note.text },
      { title: "Machine", cell: (note) => note.machine ?? "all" },
      session.mayWrite && {
        title: "Actions",
        look: "end",
        cell: (note) =>
          button("", () => remove(note), { icon: "bin", look: "quiet", label: "Remove the note" }),
      },
    ],
    notes.toReversed(),
  );
  return card(
    "Notes",
    notes.length > 0
      ? rows
      : h(
          "p.muted",
          "A dated note, such as “firmware upgraded”, shows on every history chart of its machine.",
        ),
    session.mayWrite && button("Add a note", () => askNote(machines, machine), { icon: "plus" }),
  );
}

/** @param {Api["Machine"][]} machines @param {string} [chosen] */
function askNote(machines, chosen = "") {
  const choices = options([["", "all machines"], ...machines.map(({ name }) => name)]);
  const fields = [
    field("Note", h("input", { name: "text", required: true, placeholder: "firmware upgraded" })),
    field("When", h("input", { name: "date", type: "datetime-local" }), "Leave it empty for now."),
    field("Machine", h("select", { name: "machine", value: chosen }, choices)),
  ];
  ask({ title: "Add a note", fields, verb: "Add" }, ({ text, date, machine }) =>
    call(
      "post",
      "/notes",
      {},
      { text, date: date ? new Date(date).toISOString() : null, machine: machine || null },
    ),
  );
}
