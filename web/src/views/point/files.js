// The files that a launch kept of its folder.

import { download } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { session } from "../../core/session.js";
import { quantity } from "../../model/format.js";
import { button } from "../../ui/buttons.js";
import { card } from "../../ui/layout.js";
import { table } from "../../ui/table.js";

/**
 * Lists a launch's files for download, or draws nothing if `keep` named none.
 * @param {Api["LaunchFile"][]} files
 */
export function filesCard(files) {
  if (files.length === 0) return null;
  const fileTable = table(
    "Kept files",
    [
      { title: "File", cell: (file) => file.name },
      { title: "Size", look: "number", cell: (file) => quantity(file.bytes, "B") },
      { title: "Content", look: "wide", cell: contentCell },
    ],
    files,
  );
  return card("Kept files", fileTable);
}

/** @param {Api["LaunchFile"]} file */
function contentCell({ id, name, reason }) {
  if (reason) return h("span.muted", `Not kept: ${reason}.`);
  if (!session.mayWrite) return h("span.muted", "A download needs the full token.");
  const fileName = name.replaceAll("/", "-");
  return button("Download", () => download(fileName, "get", "/files/{id}", { id }));
}
