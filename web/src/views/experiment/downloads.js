// The files that can be saved of an experiment.

import { download } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { route } from "../../core/router.js";
import { chooseEncoding } from "../../model/axes.js";
import { hasEnded } from "../../model/results.js";
import { button } from "../../ui/buttons.js";
import { downloadMenu } from "../../ui/downloads.js";
import { askInDialog, field } from "../../ui/forms.js";
import { chosenMetric, chosenSweep } from "./choices.js";

/** @typedef {Params<Paths["/experiments/{id}/figure"]["get"]>} FigureParams */
/** @typedef {Params<Paths["/experiments/{id}/report"]["get"]>} ReportParams */
/** @typedef {Pick<ReportParams, "table" | "sweep" | "metric">} TableChoice */

/** @param {Api["Experiment"]} experiment */
export function experimentDownloads(experiment) {
  const { id, name, origin } = experiment;
  const baseName = `${name}-${id}`;
  const report = resource("/experiments/{id}/report", { id }).data;
  const saveSource = () => download(`${baseName}.toml`, "get", "/experiments/{id}/source", { id });
  const saveArchive = () =>
    download(`${baseName}.jsonl`, "get", "/experiments/{id}/archive", { id });
  return downloadMenu(
    baseName,
    (fileName, format) => download(fileName, "get", "/experiments/{id}/report", { id, format }),
    [
      report && tableButton(report, baseName, shownTable(report)),
      report?.best.length ? tableButton(report, baseName, { table: "best" }) : null,
      report && !report.bisection && figureButtons(report, baseName),
      origin !== "import" && button("Experiment (TOML)", saveSource),
      hasEnded(experiment) && button("Archive", saveArchive),
      button("HTML report of several", () => askForJointReport(id)),
    ],
  );
}

/** @param {number} id The experiment that the list starts with. */
function askForJointReport(id) {
  const input = h("input", { name: "ids", required: true, value: `${id}, ` });
  const question = {
    title: "One HTML report of several experiments",
    fields: field("Experiments", input, "Their ids, such as 3, 4, in the report's order."),
    verb: "Download",
  };
  askInDialog(question, ({ ids }) => {
    const idList = ids.split(/[\s,#]+/).filter(Boolean);
    return download("report.html", "get", "/report", { ids: idList.join() });
  });
}

/**
 * Offers one table without the report's others.
 * @param {Api["Report"]} report
 * @param {string} baseName
 * @param {TableChoice} shown
 */
function tableButton(report, baseName, shown) {
  const params = { id: report.id, format: /** @type {const} */ ("latex"), ...shown };
  const fileName = `${baseName}-${shown.table}.tex`;
  return button(`LaTeX table: only ${shown.table}`, () =>
    download(fileName, "get", "/experiments/{id}/report", params),
  );
}

/**
 * Names the table of the tab that is open.
 * @param {Api["Report"]} report
 * @returns {TableChoice}
 */
function shownTable(report) {
  const { path, query } = route();
  const isOn = (/** @type {string} */ tab) => path.endsWith(`/${tab}`);
  if (report.bisection) return { table: report.bisection.culprits.length ? "culprits" : "probes" };
  if (isOn("comparison") && report.comparisons.length > 0) return { table: "comparisons" };
  if (isOn("scaling") && report.sweeps.some(({ scaling }) => scaling)) {
    const { sweep } = chosenSweep(report, ({ scaling }) => scaling);
    return { table: "scaling", sweep: String(report.sweeps.indexOf(sweep.outline) + 1) };
  }
  if (!isOn("results") && report.requirements.length > 0) return { table: "requirements" };
  return { table: "points", metric: query.metric };
}

/**
 * @param {Api["Report"]} report
 * @param {string} baseName
 */
function figureButtons(report, baseName) {
  /**
   * @param {FigureParams["format"]} format
   * @param {string} extension
   */
  const save = (format, extension) => {
    const params = { ...shownFigure(report), format };
    return download(`${baseName}-figure.${extension}`, "get", "/experiments/{id}/figure", params);
  };
  return [
    button("Figure (SVG)", () => save("svg", "svg")),
    button("Figure (pgfplots)", () => save("latex", "tex")),
  ];
}

/**
 * Describes the figure that comes nearest to the chart on the page.
 * @param {Api["Report"]} report
 * @returns {FigureParams}
 */
function shownFigure(report) {
  const { path, query } = route();
  const isScaling = path.endsWith("/scaling") && report.sweeps.some(({ scaling }) => scaling);
  const { sweep } = chosenSweep(report, ({ scaling }) => !isScaling || scaling);
  const chosen = { id: report.id, sweep: String(report.sweeps.indexOf(sweep.outline) + 1) };
  if (isScaling) return { ...chosen, metric: "speedup" };
  const { x, fixed } = chooseEncoding(sweep, query);
  return {
    ...chosen,
    metric: chosenMetric(sweep.metrics).metric.name,
    x: x.name,
    at: fixed.map(({ axis, value }) => `${axis.name}=${value ?? "none"}`).join(","),
    scale: query.scale === "log" || query.scale === "linear" ? query.scale : undefined,
  };
}
