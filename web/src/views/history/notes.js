// Dated notes, which show on history charts.

import { call } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { session } from "../../core/session.js";
import { dateTime } from "../../model/format.js";
import { button } from "../../ui/buttons.js";
import { selectOptions } from "../../ui/controls.js";
import { askInDialog, field } from "../../ui/forms.js";
import { card } from "../../ui/layout.js";
import { table } from "../../ui/table.js";

/**
 * Draws notes with the newest first, and a button that adds one.
 * @param {Api["Note"][]} notes
 * @param {string} [defaultMachine] The machine that a new note is about, unless the user changes
 *   it.
 */
export function notesCard(notes, defaultMachine) {
  const machines = resource("/machines").data ?? [];
  const addButton = button("Add a note", () => askNote(machines, defaultMachine), { icon: "plus" });
  return card("Notes", noteTable(notes), session.mayWrite && addButton);
}

/** @param {Api["Note"][]} notes */
function noteTable(notes) {
  if (notes.length === 0) {
    return h(
      "p.muted",
      "A dated note, such as “firmware upgraded”, shows on every history chart of its machine.",
    );
  }
  return table(
    "Notes",
    [
      { title: "Date", cell: (note) => dateTime(note.at) },
      { title: "Note", look: "wide", cell: (note) => note.text },
      { title: "Machine", cell: (note) => note.machine ?? "all" },
      session.mayWrite && { title: "Actions", look: "end", cell: removeButton },
    ],
    notes.toReversed(),
  );
}

/** @param {Api["Note"]} note */
function removeButton({ id }) {
  const question = {
    title: "Remove this note?",
    verb: "Remove",
    isDestructive: true,
    dryRun: () => call("get", "/dry-run/remove-note/{id}", { id }),
  };
  const askRemoval = () => askInDialog(question, () => call("delete", "/notes/{id}", { id }));
  return button("", askRemoval, { icon: "bin", look: "quiet", label: "Remove the note" });
}

/**
 * @param {Api["Machine"][]} machines
 * @param {string} [defaultMachine] An empty name stands for all machines.
 */
function askNote(machines, defaultMachine = "") {
  const machineOptions = selectOptions([["", "all machines"], ...machines.map(({ name }) => name)]);
  const dateInput = h("input", { name: "date", type: "datetime-local" });
  const fields = [
    field("Note", h("input", { name: "text", required: true, placeholder: "firmware upgraded" })),
    field("When", dateInput, "Leave this empty to use the present time."),
    field("Machine", h("select", { name: "machine", value: defaultMachine }, machineOptions)),
  ];
  askInDialog({ title: "Add a note", fields, verb: "Add" }, ({ text, date, machine }) => {
    const moment = date ? new Date(date).toISOString() : null;
    return call("post", "/notes", {}, { text, date: moment, machine: machine || null });
  });
}
