// The form that brings in history from other tools, or from another ranksweep.

import { call, Problem } from "../core/api.js";
import { controlValue, h } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { pushQuery, route } from "../core/router.js";
import { count } from "../model/format.js";
import { selectOptions } from "../ui/controls.js";
import { field, submittedFields } from "../ui/forms.js";
import { applyChange } from "../ui/messages.js";
import { problemText, prose } from "../ui/prose.js";

/** @type {Record<Api["ImportFormat"], string>} */
const FORMAT_HELP = {
  csv: "Tidy CSV with the columns `date`, `benchmark` and `value`. Other columns are parameters.",
  hyperfine: "What `hyperfine --export-json` writes.",
  bencher: "Bencher Metric Format, as JSON.",
  archive: "What another ranksweep has exported.",
};

const FORMATS = /** @type {Api["ImportFormat"][]} */ (Object.keys(FORMAT_HELP));

/**
 * Something that the user can state, because a file from another tool may not.
 * @typedef {object} ImportOption
 * @property {string} name The parameter of the API.
 * @property {string} label
 * @property {string} [placeholder] What applies if a text field is left empty.
 * @property {string[]} [choices] Make it a drop-down list.
 */

/** @type {ImportOption[]} */
const IMPORT_OPTIONS = [
  { name: "machine", label: "Machine", placeholder: "local" },
  { name: "track", label: "Track", placeholder: "main" },
  { name: "date", label: "Date", placeholder: "from the file, or now" },
  { name: "commit", label: "Commit", placeholder: "from the file" },
  { name: "unit", label: "Unit", placeholder: "from the file" },
  { name: "better", label: "Better", choices: ["lower", "higher"] },
  { name: "zone", label: "Time zone", placeholder: "UTC" },
  { name: "date_order", label: "Order in dates", choices: ["dmy", "mdy"] },
];

/** @type {ImportOption[]} */
const ARCHIVE_OPTIONS = [
  { name: "machine", label: "Machine", placeholder: "from the file" },
  { name: "track", label: "Track", placeholder: "from the file" },
];

/**
 * How the last import went.
 * @type {Api["Imported"] | Problem | "running" | undefined}
 */
let lastImport;

export function importForm() {
  const format = FORMATS.find((name) => name === route().query.format) ?? "csv";
  const onchange = (/** @type {Event} */ event) => pushQuery({ format: controlValue(event) });
  const formatSelect = h("select", { value: format, onchange }, selectOptions(FORMATS));
  const fileInput = h("input", { type: "file", name: "file", required: true });
  const options = format === "archive" ? ARCHIVE_OPTIONS : IMPORT_OPTIONS;
  return h(
    "form.stack",
    { onsubmit: (/** @type {SubmitEvent} */ event) => submitImport(event, format) },
    h(
      "div.columns",
      field("Format", formatSelect, prose(FORMAT_HELP[format])),
      field("File", fileInput, "Either the whole file is imported, or none of it."),
    ),
    h("div.fields", { key: format === "archive" ? "archive" : "other" }, options.map(optionField)),
    importStatus(),
    h("div.row", h("button.button.primary", { disabled: lastImport === "running" }, "Import")),
  );
}

/** @param {ImportOption} option */
function optionField({ name, label, placeholder, choices }) {
  if (!choices) return field(label, h("input", { name, placeholder }));
  return field(label, h("select", { name }, selectOptions([["", "from the file"], ...choices])));
}

/**
 * Sends the form's file to the service, and records how the import went.
 * @param {SubmitEvent} event
 * @param {Api["ImportFormat"]} format
 */
async function submitImport(event, format) {
  event.preventDefault();
  const formData = new FormData(/** @type {HTMLFormElement} */ (event.target));
  const file = /** @type {File} */ (formData.get("file"));
  const { file: _, ...options } = submittedFields(event);
  lastImport = "running";
  redraw();
  const pendingImport = call("post", "/import", { ...options, format }, file);
  lastImport = await applyChange(pendingImport).catch(Problem.from);
  redraw();
}

function importStatus() {
  if (!lastImport) return null;
  if (lastImport === "running") return h("div.loading", { role: "status" }, "Importing…");
  if (lastImport instanceof Problem) {
    return h("p.callout.bad", { role: "alert" }, problemText(lastImport));
  }
  const { experiments, skipped, notes = [] } = lastImport;
  return h(
    "p.callout.good",
    { role: "status" },
    `Imported ${count(experiments, "experiment")}. `,
    skipped > 0 && `${count(skipped, "was", "were")} here already. `,
    notes.map((note) => [prose(note), ". "]),
    h("a", { href: "#/series" }, "See the history"),
  );
}
