// The imports that have changed something, each of which can be undone.

import { call } from "../core/api.js";
import { resource } from "../core/resources.js";
import { session } from "../core/session.js";
import { count, dateTime } from "../model/format.js";
import { button } from "../ui/buttons.js";
import { askInDialog } from "../ui/forms.js";
import { card } from "../ui/layout.js";
import { showMessage } from "../ui/messages.js";
import { longTable } from "../ui/table.js";

export function importsCard() {
  const imports = resource("/imports").data ?? [];
  if (imports.length === 0) return null;
  return card(
    "Imports",
    longTable(
      "Imports",
      [
        { title: "Import", cell: ({ id }) => `#${id}` },
        { title: "Date", cell: ({ at }) => dateTime(at) },
        { title: "File", look: "wide", cell: ({ file_name, format }) => file_name ?? format },
        { title: "Experiments added", look: "number", cell: ({ experiments }) => experiments },
        { title: "Updated", look: "number", cell: ({ updated }) => updated },
        session.mayWrite && { title: "Actions", look: "end", cell: undoButton },
      ],
      imports,
    ),
  );
}

/** @param {Api["PastImport"]} pastImport */
function undoButton({ id }) {
  /** @type {import("../ui/forms.js").Question} */
  const question = {
    title: `Undo import ${id}?`,
    dryRun: () => call("get", "/dry-run/undo-import/{id}", { id }),
    verb: "Undo",
    isDestructive: true,
  };
  const undo = async () => {
    const { runs, restored_runs } = await call("delete", "/imports/{id}", { id });
    showMessage(`Removed ${count(runs, "run")}, and restored ${restored_runs}.`);
  };
  return button("Undo", () => askInDialog(question, undo), { label: `Undo import ${id}` });
}
