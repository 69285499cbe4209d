// What the views of an experiment and of its points read from the service.

import { resource } from "../../core/resources.js";
import { hasEnded } from "../../model/results.js";

/**
 * Returns the resources of an experiment and of its report. A report is normally fetched seldom,
 * but it is fetched at once when the experiment has ended and the report does not show that yet.
 * @param {number} id
 */
export function experimentAndReport(id) {
  const experiment = resource("/experiments/{id}", { id });
  const report = resource("/experiments/{id}/report", { id });
  const hasExperimentEnded = experiment.data && hasEnded(experiment.data);
  const isReportUnfinished = report.data && !hasEnded(report.data);
  if (hasExperimentEnded && isReportUnfinished && !report.isLoading && !report.problem) {
    report.hurry();
  }
  return { experiment, report };
}
