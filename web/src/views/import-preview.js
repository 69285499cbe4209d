// Shows how a file would be read, and lets the user give each of its columns a role.

import { controlValue, h } from "../core/dom.js";
import { count, dateTime, quantity } from "../model/format.js";
import { selectOptions } from "../ui/controls.js";
import { table } from "../ui/table.js";

const ROLES = [
  "date",
  "benchmark",
  "value",
  "param",
  "label",
  "ignore",
  "metric",
  "unit",
  "better",
  "machine",
  "ranks",
  "variant",
  "state",
  "exit_code",
  "commit",
  "branch",
];

/**
 * Draws a table's columns, each with its first cells and a choice of roles.
 * @param {Api["ColumnPreview"][]} columns
 * @param {Map<string, string>} chosenRoles By the name of the column.
 * @param {(name: string, role: string) => void} choose An empty role leaves it to the name.
 */
export function columnTable(columns, chosenRoles, choose) {
  const namedColumns = columns.filter(({ name }) => name);
  if (namedColumns.length === 0) return null;
  const roleSelect = (/** @type {Api["ColumnPreview"]} */ { name, role }) => {
    const chosenRole = chosenRoles.get(name) ?? "";
    const shortRole = role.replace(`.${name.toLowerCase()}`, "");
    const automatic = chosenRole ? "automatic" : `${shortRole} (automatic)`;
    const onchange = (/** @type {Event} */ event) => choose(name, controlValue(event));
    const attributes = { "aria-label": `Role of ${name}`, value: chosenRole, onchange };
    return h("select", attributes, selectOptions([["", automatic], ...ROLES]));
  };
  return table(
    "Columns",
    [
      { title: "Column", cell: ({ name }) => name },
      { title: "Role", cell: roleSelect },
      { title: "First cells", look: "wide", cell: ({ cells }) => cells.join(" · ") },
    ],
    namedColumns,
  );
}

/**
 * Draws what importing would change, and the file's first runs as they were read.
 * @param {Api["Imported"]} imported
 * @param {Api["ImportPreview"]} preview
 */
export function forecast({ experiments, updated, skipped }, { series, runs }) {
  return [
    h(
      "p",
      `This would import ${count(experiments, "experiment")}`,
      updated ? ` and update ${updated}. ` : ". ",
      skipped > 0 && `${count(skipped, "is", "are")} here already. `,
      `The file has ${count(series, "series", "series")}, and these are its first runs.`,
    ),
    table(
      "First runs",
      [
        { title: "Date", cell: ({ at }) => dateTime(at) },
        { title: "Series", look: "wide", cell: ({ label }) => label },
        { title: "Metric", cell: ({ metric, better }) => `${metric} (${better} is better)` },
        {
          title: "Value",
          look: "number",
          cell: ({ value, unit }) => (value == null ? "failed" : quantity(value, unit)),
        },
      ],
      runs,
    ),
  ];
}
