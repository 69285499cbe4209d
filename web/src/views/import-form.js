// The form that brings in history from other tools, or from another ranksweep.

import { call, Problem } from "../core/api.js";
import { controlValue, h } from "../core/dom.js";
import { redraw } from "../core/frame.js";
import { pushQuery, route } from "../core/router.js";
import { capitalise, count } from "../model/format.js";
import { selectOptions } from "../ui/controls.js";
import { field } from "../ui/forms.js";
import { applyChange } from "../ui/messages.js";
import { problemText, prose } from "../ui/prose.js";
import { columnTable, forecast } from "./import-preview.js";

/** @type {Record<Api["ImportFormat"], string>} */
const FORMAT_HELP = {
  csv: "A table, or a log of ReFrame. Once it is chosen, you can say what each column is.",
  hyperfine: "What `hyperfine --export-json` writes.",
  bencher: "Bencher Metric Format, as JSON.",
  "github-action-benchmark": "The `data.js` that the action keeps.",
  "google-benchmark": "What `--benchmark_format=json` writes.",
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
const TABLE_OPTIONS = [
  ...IMPORT_OPTIONS,
  { name: "decimal", label: "Decimal mark", choices: ["point", "comma"] },
  { name: "benchmark", label: "Benchmark", placeholder: "from the file" },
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

/**
 * The file that is in the form, and what the user has said of its columns.
 * @typedef {object} Draft
 * @property {HTMLFormElement} form
 * @property {File} file
 * @property {Map<string, string>} roles By the name of the column.
 * @property {Map<string, Record<string, string>>} byMetric For `unit` and `better`, by the metric.
 * @property {Api["Imported"] | Problem} [dryRun] The latest answer.
 * @property {Api["ColumnPreview"][]} [columns] They outlast a request that fails, since the units
 *   and directions are sent by them.
 * @property {number} dryRunCount Tells the latest answer from earlier ones that come late.
 */

/** @type {Draft | undefined} */
let draft;

export function importForm() {
  // The form is made anew, without its file, when the user comes back to the page.
  if (!draft?.form.isConnected) draft = undefined;
  const format = FORMATS.find((name) => name === route().query.format) ?? "csv";
  const onchange = (/** @type {Event} */ event) => pushQuery({ format: controlValue(event) });
  const formatAttributes = { name: "format", value: format, onchange };
  const formatSelect = h("select", formatAttributes, selectOptions(FORMATS));
  const fileInput = h("input", { type: "file", name: "file", required: true });
  const fieldsKey = format === "archive" ? "archive" : "other";
  return h(
    "form.stack",
    { onsubmit: submitImport, onchange: previewImport },
    h(
      "div.columns",
      field("Format", formatSelect, prose(FORMAT_HELP[format])),
      field("File", fileInput, "Either the whole file is imported, or none of it."),
    ),
    h("div.fields", { key: fieldsKey }, optionsOf(format).map(optionField)),
    h("div.stack", { key: "preview" }, draft && previewOf(draft)),
    importStatus(),
    h("div.row", h("button.button.primary", { disabled: lastImport === "running" }, "Import")),
  );
}

/** @param {Api["ImportFormat"]} format */
function optionsOf(format) {
  if (format === "archive") return ARCHIVE_OPTIONS;
  return format === "csv" ? TABLE_OPTIONS : IMPORT_OPTIONS;
}

/** @param {ImportOption} option */
function optionField({ name, label, placeholder, choices }) {
  if (!choices) return field(label, h("input", { name, placeholder }));
  return field(label, h("select", { name }, selectOptions([["", "from the file"], ...choices])));
}

/** @param {Draft} draft */
function previewOf({ dryRun, roles, byMetric }) {
  if (dryRun instanceof Problem) return !lastImport && problemCallout(dryRun);
  if (!dryRun?.preview) return null;
  const { columns, problem } = dryRun.preview;
  const choose = (/** @type {string} */ name, /** @type {string} */ role) =>
    role ? roles.set(name, role) : roles.delete(name);
  const metrics = columns.flatMap(({ metric }) => metric ?? []);
  const controls = [
    columnTable(columns, roles, choose),
    (metrics.length > 1 || byMetric.size > 0) && metricFields(metrics, byMetric),
  ];
  if (lastImport) return controls;
  if (problem) {
    const { message: detail, help, place } = problem;
    return [controls, problemCallout(new Problem({ detail, help, line: place?.line }))];
  }
  return [controls, forecast(dryRun, dryRun.preview), noteList(dryRun)];
}

/**
 * Draws a unit and a direction for each of several columns of values.
 * @param {string[]} metrics
 * @param {Draft["byMetric"]} byMetric
 */
function metricFields(metrics, byMetric) {
  const attributes = (/** @type {string} */ metric, /** @type {string} */ option) => ({
    value: byMetric.get(metric)?.[option] ?? "",
    oninput: (/** @type {Event} */ event) =>
      byMetric.set(metric, { ...byMetric.get(metric), [option]: controlValue(event) }),
  });
  const directions = () => selectOptions([["", "as above"], "lower", "higher"]);
  const fields = metrics.flatMap((metric) => [
    field(
      `Unit of ${metric}`,
      h("input", { placeholder: "as above", ...attributes(metric, "unit") }),
    ),
    field(`Better for ${metric}`, h("select", attributes(metric, "better"), directions())),
  ]);
  return h("div.fields", fields);
}

/**
 * Returns the parameters of the API for what the form holds.
 * @param {Draft} draft
 */
function parametersOf({ form, roles, byMetric, columns = [] }) {
  const formData = new FormData(form);
  const format = /** @type {Api["ImportFormat"]} */ (formData.get("format"));
  /** @type {Record<string, string>} */
  const options = {};
  for (const { name } of optionsOf(format)) options[name] = String(formData.get(name) ?? "");
  if (format !== "csv") return { ...options, format };

  const valueColumns = columns.filter(({ name }) => (roles.get(name) ?? "value") === "value");
  for (const name of ["unit", "better"]) {
    const specific = valueColumns.map(({ metric }) => {
      const choice = metric && byMetric.get(metric)?.[name];
      return choice && `${metric}=${choice}`;
    });
    options[name] = [options[name], ...specific].filter(Boolean).join(",");
  }
  return { ...options, format, column: [...roles].map(([name, role]) => `${role}=${name}`) };
}

/**
 * Asks how the file would be read, whenever something in the form has changed.
 * @param {Event} event
 */
async function previewImport(event) {
  const form = /** @type {HTMLFormElement} */ (event.currentTarget);
  const file = /** @type {HTMLInputElement} */ (form.elements.namedItem("file")).files?.[0];
  if (file !== draft?.file) {
    draft = file && { form, file, roles: new Map(), byMetric: new Map(), dryRunCount: 0 };
  }
  if (lastImport !== "running") lastImport = undefined;
  redraw();
  const asked = draft;
  if (!asked) return;
  const number = ++asked.dryRunCount;
  const parameters = parametersOf(asked);
  // An archive may be very large, and leaves nothing to choose.
  const answer =
    parameters.format === "archive"
      ? undefined
      : await call("post", "/dry-run/import", parameters, asked.file).catch(Problem.from);
  if (number !== asked.dryRunCount) return;
  asked.dryRun = answer;
  if (!(answer instanceof Problem)) asked.columns = answer?.preview?.columns;
  redraw();
}

/**
 * Sends the form's file to the service, and records how the import went.
 * @param {SubmitEvent} event
 */
async function submitImport(event) {
  event.preventDefault();
  if (!draft) return;
  const parameters = { ...parametersOf(draft), file_name: draft.file.name };
  lastImport = "running";
  redraw();
  const pendingImport = call("post", "/import", parameters, draft.file);
  lastImport = await applyChange(pendingImport).catch(Problem.from);
  redraw();
}

function importStatus() {
  if (!lastImport) return null;
  if (lastImport === "running") return h("div.loading", { role: "status" }, "Importing…");
  if (lastImport instanceof Problem) return problemCallout(lastImport);
  const { experiments, updated, skipped } = lastImport;
  return [
    h(
      "p.callout.good",
      { role: "status" },
      `Imported ${count(experiments, "experiment")}`,
      updated ? ` and updated ${updated}. ` : ". ",
      skipped > 0 && `${count(skipped, "was", "were")} here already. `,
      h("a", { href: "#/series" }, "See the history"),
    ),
    noteList(lastImport),
  ];
}

/** @param {Problem} problem */
function problemCallout(problem) {
  return h("p.callout.bad", { role: "alert" }, problemText(problem));
}

/** @param {Api["Imported"]} imported */
function noteList({ notes = [], parameters }) {
  const onParameters = `each value of these has its own series: ${parameters.join(", ")}`;
  const sentences = parameters.length > 0 ? [onParameters, ...notes] : notes;
  return sentences.map((note) => h("p.muted", prose(capitalise(note)), "."));
}
