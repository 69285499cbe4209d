//! The commands that set an experiment going: `run`, `submit`, `resume` and `rerun`.

use std::process::ExitCode;
use std::sync::Arc;

use super::experiment_text::ExperimentText;
use super::reports;
use crate::base::ids::ExperimentId;
use crate::cli::arguments::{ExperimentFile, ReportOptions, RerunArguments};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::{Failure, Result};
use crate::cli::follow::{self, OnHangUp};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::report::formats::Format;

pub fn run(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
) -> Result<ExitCode> {
    submit_and_follow(api, style, file, report, OnHangUp::Pause)
}

pub fn submit(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    wait: bool,
    report: &ReportOptions,
) -> Result<ExitCode> {
    if wait {
        return submit_and_follow(api, style, file, report, OnHangUp::Leave);
    }
    if report.is_given() {
        let message = "--format and --output are for the report, which `submit` does not wait for";
        return Err(Failure::new(message).help("add --wait, or use `ranksweep show` later"));
    }
    let experiment = ExperimentText::read(file)?.send(api, submission())?;
    print_queued(style, &experiment)
}

pub fn resume(
    api: &Arc<Connection>,
    style: Style,
    id: ExperimentId,
    wait: bool,
    report: &ReportOptions,
) -> Result<ExitCode> {
    let request = Request::post(format!("experiments/{id}/resume"));
    start(api, style, request, wait, report)
}

pub fn rerun(api: &Arc<Connection>, style: Style, arguments: &RerunArguments) -> Result<ExitCode> {
    let request = Request::post(format!("experiments/{}/rerun", arguments.id))
        .parameter("failed", arguments.failed)
        .only_once();
    start(api, style, request, arguments.wait, &arguments.report)
}

fn submission() -> Request {
    Request::post("experiments").only_once()
}

fn submit_and_follow(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    on_hang_up: OnHangUp,
) -> Result<ExitCode> {
    let destination = Destination::choose(report, style, Format::Table)?;
    let text = ExperimentText::read(file)?;
    follow::prepare(api, on_hang_up)?;
    let experiment = text.send(api, submission())?;
    follow_and_report(api, experiment, &destination)
}

/// Sends a request that queues an experiment.
///
/// It waits for the end if the user asks for that or for the report, or if there is no server to
/// leave the work to.
fn start(
    api: &Arc<Connection>,
    style: Style,
    request: Request,
    wait: bool,
    report: &ReportOptions,
) -> Result<ExitCode> {
    let destination = Destination::choose(report, style, Format::Table)?;
    follow::prepare(api, OnHangUp::Pause)?;
    let experiment = api.json(request)?;
    if wait || report.is_given() || !api.has_server()? {
        follow_and_report(api, experiment, &destination)
    } else {
        print_queued(style, &experiment)
    }
}

fn follow_and_report(
    api: &Connection,
    experiment: Experiment,
    destination: &Destination,
) -> Result<ExitCode> {
    let id = experiment.id;
    follow::to_the_end(api, experiment)?;
    let report = reports::write(api, id, destination)?;
    Ok(report.exit_status().into())
}

fn print_queued(style: Style, experiment: &Experiment) -> Result<ExitCode> {
    if let Some(reason) = &experiment.waiting {
        terminal::note(reason);
    }
    style.show(experiment, |experiment| format!("{}\n", experiment.id))?;
    Ok(ExitCode::SUCCESS)
}
