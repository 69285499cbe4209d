//! `show`, `compare`, `require`, and the `export` of one experiment.

use std::process::ExitCode;

use crate::base::error::Error;
use crate::base::ids::ExperimentId;
use crate::cli::arguments::{CompareArguments, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::report::formats::{self, Format};
use crate::report::{CompareReport, Report, StartingSet, StartingSetQuery, choose_metrics};

pub fn show(api: &Connection, style: Style, id: ExperimentId, options: &ReportOptions) -> Result {
    let destination = Destination::choose(options, style, Format::Table)?;
    if !write_as_asked(api, id, &destination)?.state.is_final() {
        let experiment: Experiment = api.json(Request::get(format!("experiments/{id}")))?;
        if let Some(reason) = experiment.waiting {
            terminal::tell(format!("Waiting: {reason}"));
        }
    }
    super::series::note_exclusions(api, id);
    Ok(())
}

pub fn export(api: &Connection, style: Style, id: ExperimentId, options: &ReportOptions) -> Result {
    write_as_asked(api, id, &Destination::choose(options, style, Format::Csv)?)?;
    Ok(())
}

/// Prints a starting set of requirements.
pub fn require(
    api: &Connection,
    style: Style,
    id: ExperimentId,
    query: &StartingSetQuery,
) -> Result {
    let request = Request::get(format!("experiments/{id}/requirements")).parameters(query);
    let set: StartingSet = api.json(request)?;
    style.show(&set, |set| set.toml.clone())
}

/// Writes the report of an experiment that has just run.
///
/// A metric that it lacks only gets a warning, since a refusal would cost the gate's exit status.
pub fn write(api: &Connection, id: ExperimentId, destination: &Destination) -> Result<Report> {
    let report = fetch(api, id)?;
    match choose_metrics(&report.outline, &destination.metrics) {
        Ok(metrics) => deliver(&report, &metrics, destination)?,
        Err(unknown) => {
            terminal::note(format!("--metric has no effect, since {unknown}"));
            deliver(&report, &[], destination)?;
        }
    }
    Ok(report)
}

/// Writes an experiment's report, and refuses a metric that it lacks.
fn write_as_asked(api: &Connection, id: ExperimentId, destination: &Destination) -> Result<Report> {
    let report = fetch(api, id)?;
    let metrics = choose_metrics(&report.outline, &destination.metrics).map_err(Error::from)?;
    deliver(&report, &metrics, destination)?;
    Ok(report)
}

fn fetch(api: &Connection, id: ExperimentId) -> Result<Report> {
    api.json(Request::get(format!("experiments/{id}/report")))
}

/// Writes a report. When it goes to a file, the terminal gets its answer.
fn deliver(report: &Report, metrics: &[String], destination: &Destination) -> Result {
    destination.write(report, |report, format, is_styled| {
        formats::report_on_metrics(report, metrics, format, is_styled)
    })?;
    if destination.is_file() {
        terminal::tell(&report.answer);
    }
    Ok(())
}

pub fn compare(api: &Connection, style: Style, arguments: &CompareArguments) -> Result<ExitCode> {
    // Here `--metric` chooses what is compared, and so holds for every format.
    let options = ReportOptions {
        format: arguments.report.format,
        output: arguments.report.output.clone(),
        metric: Vec::new(),
    };
    let destination = Destination::choose(&options, style, Format::Table)?;
    let mut request = Request::get("compare")
        .parameter("baseline", arguments.baseline)
        .parameter("candidate", arguments.candidate)
        .parameters(&arguments.query);
    if let Some(metrics) = arguments.report.metric_list() {
        request = request.parameter("metric", metrics);
    }
    let report: CompareReport = api.json(request)?;
    destination.write(&report, formats::comparison)?;
    if destination.is_file() {
        terminal::tell(&report.answer);
    }
    Ok(report.exit_status().into())
}
