//! `show`, `compare`, and the `export` of one experiment.

use std::process::ExitCode;

use crate::base::ids::ExperimentId;
use crate::cli::arguments::{CompareArguments, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::report::formats::{self, Format};
use crate::report::{CompareReport, Report};

pub fn show(api: &Connection, style: Style, id: ExperimentId, options: &ReportOptions) -> Result {
    let destination = Destination::choose(options, style, Format::Table)?;
    if !write(api, id, &destination)?.state.is_final() {
        let experiment: Experiment = api.json(Request::get(format!("experiments/{id}")))?;
        if let Some(reason) = experiment.waiting {
            terminal::tell(format!("Waiting: {reason}"));
        }
    }
    Ok(())
}

pub fn export(api: &Connection, style: Style, id: ExperimentId, options: &ReportOptions) -> Result {
    write(api, id, &Destination::choose(options, style, Format::Csv)?)?;
    Ok(())
}

/// Fetches an experiment's report and writes it.
///
/// When it goes to a file, the terminal gets its answer.
pub fn write(api: &Connection, id: ExperimentId, destination: &Destination) -> Result<Report> {
    let report: Report = api.json(Request::get(format!("experiments/{id}/report")))?;
    destination.write(&report, formats::report)?;
    if destination.is_file() {
        terminal::tell(&report.answer);
    }
    Ok(report)
}

pub fn compare(api: &Connection, style: Style, arguments: &CompareArguments) -> Result<ExitCode> {
    let destination = Destination::choose(&arguments.report, style, Format::Table)?;
    let request = Request::get("compare")
        .parameter("baseline", arguments.baseline)
        .parameter("candidate", arguments.candidate)
        .parameters(&arguments.query);
    let report: CompareReport = api.json(request)?;
    destination.write(&report, formats::comparison)?;
    if destination.is_file() {
        terminal::tell(&report.answer);
    }
    Ok(report.exit_status().into())
}
