// Bringing history in, taking it out, and keeping the data folder small.

import { call, download } from "../core/api.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { count, dateTime } from "../model/format.js";
import { button } from "../ui/buttons.js";
import { askInDialog, field } from "../ui/forms.js";
import { card, pageHeader } from "../ui/layout.js";
import { showMessage } from "../ui/messages.js";
import { importForm } from "./import-form.js";
import { importsCard } from "./import-list.js";

export function dataView() {
  return [
    pageHeader("Data"),
    session.mayWrite && card("Import history", importForm()),
    importsCard(),
    exportCard(),
    session.mayWrite && [backupCard(), pruneCard()],
  ];
}

function exportCard() {
  const text =
    "Every experiment that has ended, as an archive for another data folder. Importing it again adds no duplicates.";
  const save = () => download("ranksweep-archive.jsonl", "get", "/export");
  return card(
    "Export",
    h("p.muted", text),
    button("Download an archive", save, { icon: "download" }),
  );
}

function backupCard() {
  const text = "A consistent copy of the database, even while a sweep runs.";
  const save = () => download("ranksweep-backup.sqlite", "post", "/backup");
  return card(
    "Backup",
    h("p.muted", text),
    button("Download a backup", save, { icon: "download" }),
  );
}

function pruneCard() {
  const text = "Drops old logs and raw samples. Reports and histories stay whole.";
  return card("Prune", h("p.muted", text), button("Prune", askPruning, { icon: "bin" }));
}

function askPruning() {
  const ageInput = h("input", { name: "age", required: true, value: "90d" });
  /** @type {import("../ui/forms.js").Question} */
  const question = {
    title: "Prune logs and samples",
    text: "This cannot be undone.",
    fields: field("Older than", ageInput, "Such as 90d, 6 months or 1y."),
    dryRun: ({ age }) => call("get", "/dry-run/prune", { older_than: age }),
    dryRunField: "age",
    verb: "Prune",
    isDestructive: true,
  };
  askInDialog(question, async ({ age }) => {
    const { launches, before } = await call("post", "/prune", {}, { older_than: age });
    const cutOff = before ? ` from before ${dateTime(before)}` : "";
    showMessage(`Pruned ${count(launches, "launch", "launches")}${cutOff}.`);
  });
}
