//! The commands that set an experiment going: `run`, `submit`, `resume` and `rerun`.

use std::process::ExitCode;
use std::sync::Arc;

use super::experiment_text::ExperimentText;
use super::reports;
use crate::base::ids::ExperimentId;
use crate::base::surrounding_job;
use crate::base::text::check_name;
use crate::cli::arguments::{ExperimentFile, ReportOptions, RerunArguments};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::{Failure, Result};
use crate::cli::follow::{self, OnHangUp};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::{Experiment, ExperimentPage};
use crate::report::formats::Format;

pub fn run(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    idempotency_key: Option<&str>,
) -> Result<ExitCode> {
    submit_and_follow(api, style, file, report, idempotency_key, OnHangUp::Pause)
}

pub fn submit(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    wait: bool,
    report: &ReportOptions,
) -> Result<ExitCode> {
    if wait {
        return submit_and_follow(api, style, file, report, None, OnHangUp::Leave);
    }
    if report.is_given() {
        let message =
            "--metric, --format and --output are for the report, which `submit` does not wait for";
        return Err(Failure::new(message).help("add --wait, or use `ranksweep show` later"));
    }
    let experiment = ExperimentText::read(file)?.send(api, submission(None)?)?;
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

/// The request that queues an experiment, or finds the one that was queued with the user's key.
pub fn submission(idempotency_key: Option<&str>) -> Result<Request> {
    let request = Request::post("experiments");
    let Some(key) = idempotency_key else {
        return Ok(request.only_once());
    };
    check_name("--idempotency-key", key)?;
    // It travels in a header.
    if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        let message = "--idempotency-key may hold only ASCII letters, digits and punctuation";
        return Err(Failure::new(message));
    }
    Ok(request.only_once_with(key))
}

fn submit_and_follow(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    idempotency_key: Option<&str>,
    on_hang_up: OnHangUp,
) -> Result<ExitCode> {
    let destination = Destination::choose(report, style, Format::Table)?;
    let text = ExperimentText::read(file)?;
    let request = submission(idempotency_key)?;
    follow::prepare(api, on_hang_up)?;
    let mut experiment: Experiment = text.send(api, request)?;
    if idempotency_key.is_some() {
        experiment = api.json(Request::post(format!(
            "experiments/{}/resume",
            experiment.id
        )))?;
    } else if surrounding_job::current().is_ok() && api.is_owner()? {
        note_unfinished_namesake(api, &experiment)?;
    }
    follow_and_report(api, experiment, &destination)
}

/// Warns a job script that was submitted again, since it would start anew in every job.
fn note_unfinished_namesake(api: &Connection, experiment: &Experiment) -> Result {
    let request = Request::get("experiments")
        .parameter("state", "active")
        .parameter("before", experiment.id);
    let earlier: ExperimentPage = api.json(request)?;
    let is_namesake = |other: &&Experiment| other.name == experiment.name;
    if let Some(namesake) = earlier.experiments.iter().find(is_namesake) {
        terminal::note(format!(
            "this starts anew, although experiment {} of the same name has not ended. \
             With --idempotency-key, each job goes on where the last one stopped",
            namesake.id
        ));
    }
    Ok(())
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
