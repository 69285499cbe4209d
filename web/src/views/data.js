// Bringing history in, taking it out, and keeping the data folder small.

import { call, download, Problem } from "../core/api.js";
import { h, typed } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { choose, route } from "../core/router.js";
import { session } from "../core/session.js";
import { count } from "../model/format.js";
import { button, options } from "../ui/controls.js";
import { answersOf, ask, changing, explain, field, prose, tell } from "../ui/feedback.js";
import { card, pageHeader } from "../ui/layout.js";

/** @type {Record<Api["ImportFormat"], string>} */
const FORMATS = {
  csv: "Tidy CSV with the columns `date`, `benchmark` and `value`. Other columns are parameters.",
  hyperfine: "What `hyperfine --export-json` writes.",
  bencher: "Bencher Metric Format, as JSON.",
  archive: "What another ranksweep has exported.",
};

/** What outside history may not say of itself: a name, a label, and the default or the choices. @type {[string, string, string | string[]][]} */
const IMPORT_OPTIONS = [
  ["machine", "Machine", "local"],
  ["track", "Track", "main"],
  ["date", "Date", "from the file, or now"],
  ["commit", "Commit", "from the file"],
  ["unit", "Unit", "from the file"],
  ["better", "Better", ["lower", "higher"]],
  ["zone", "Time zone", "UTC"],
  ["date_order", "Order in dates", ["dmy", "mdy"]],
];

/** How the last import went. @type {Api["Imported"] | Problem | "running" | undefined} */
let outcome;

export function dataView() {
  const saveArchive = () => download("ranksweep-archive.jsonl", "get", "/export");
  const saveBackup = () => download("ranksweep-backup.sqlite", "post", "/backup");
  /** @param {string} title @param {string} text @param {Child} action */
  const offer = (title, text, action) => card(title, h("p.muted", text), action);
  return [
    pageHeader("Data"),
    session.mayWrite && card("Import history", importForm()),
    offer(
      "Export",
      "Every experiment that has ended, as an archive for another data folder. Importing it twice doubles nothing.",
      button("Download an archive", saveArchive, { icon: "download" }),
    ),
    session.mayWrite && [
      offer(
        "Backup",
        "A consistent copy of the database, even while a sweep runs.",
        button("Download a backup", saveBackup, { icon: "download" }),
      ),
      offer(
        "Prune",
        "Drops old logs and raw samples. Reports and histories stay whole.",
        button("Prune", askPruning, { icon: "bin" }),
      ),
    ],
  ];
}

function importForm() {
  const formats = /** @type {Api["ImportFormat"][]} */ (Object.keys(FORMATS));
  const format = formats.find((own) => own === route().query.format) ?? "csv";
  const onchange = (/** @type {Event} */ event) => choose({ format: typed(event) });
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const { file: _, ...given } = answersOf(event);
    const file = /** @type {File} */ (
      new FormData(/** @type {HTMLFormElement} */ (event.target)).get("file")
    );
    outcome = "running";
    redraw();
    outcome = await changing(call("post", "/import", { ...given, format }, file)).catch(
      Problem.from,
    );
    redraw();
  };
  const option = (/** @type {typeof IMPORT_OPTIONS[0]} */ [name, label, usual]) =>
    field(
      label,
      Array.isArray(usual)
        ? h("select", { name }, options([["", "from the file"], ...usual]))
        : h("input", { name, placeholder: usual }),
    );
  return h(
    "form.stack",
    { onsubmit },
    h(
      "div.columns",
      field(
        "Format",
        h("select", { value: format, onchange }, options(formats)),
        prose(FORMATS[format]),
      ),
      field(
        "File",
        h("input", { type: "file", name: "file", required: true }),
        "All of it is imported, or nothing.",
      ),
    ),
    format !== "archive" && h("div.fields", IMPORT_OPTIONS.map(option)),
    importOutcome(),
    h("div.row", h("button.button.primary", { disabled: outcome === "running" }, "Import")),
  );
}

function importOutcome() {
  if (outcome === "running") return h("div.loading", { role: "status" }, "Importing…");
  if (outcome instanceof Problem) return h("p.callout.bad", { role: "alert" }, explain(outcome));
  if (!outcome) return null;
  const known = outcome.skipped > 0 && `${count(outcome.skipped, "was", "were")} here already. `;
  const history = h("a", { href: "#/series" }, "See the history");
  return h(
    "p.callout.good",
    { role: "status" },
    `Imported ${count(outcome.experiments, "experiment")}. `,
    known,
    history,
  );
}

function askPruning() {
  const fields = field("Older than", h("input", { name: "age", required: true, value: "90d" }));
  const question = {
    title: "Prune logs and samples",
    text: "This cannot be undone.",
    fields,
    verb: "Prune",
    isDestructive: true,
  };
  ask(question, async ({ age }) => {
    const { launches } = await call("post", "/prune", {}, { older_than: age });
    tell(`Pruned ${count(launches, "launch", "launches")}.`);
  });
}
