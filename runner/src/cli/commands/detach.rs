//! `--detach`: the command queues its experiments, and leaves them to a process without a terminal.
//!
//! That process is the hidden command `detached`. Its standard input is a socket, through which it
//! tells the command that it has taken over.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;

use clap::ValueEnum;
use itertools::Itertools;

use super::experiment_text::ExperimentText;
use super::{backfill, bisect, reports, submit};
use crate::base::ids::ExperimentId;
use crate::cli::arguments::{BisectArguments, ExperimentFile, Global, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::{Failure, Result};
use crate::cli::follow::{self, OnHangUp};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::queue::backfill::Backfill;
use crate::report::formats::Format;

/// The file in the data folder that gets what detached processes would have printed.
const LOG: &str = "detached.log";

/// Queues an experiment, and prints its id once a detached process is working on it.
pub fn run(
    api: &Connection,
    global: &Global,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    idempotency_key: Option<&str>,
) -> Result {
    check_destination(style, report)?;
    let submission = submit::submission(idempotency_key)?;
    let experiment: Experiment = ExperimentText::read(file)?.send(api, submission)?;
    let command = command_line(experiment.id, global, report)?;
    hand_over(api, command, experiment.id)?;
    print_id(style, experiment)
}

/// As [`run`], for a bisection.
pub fn bisect(
    api: &Connection,
    global: &Global,
    style: Style,
    arguments: &BisectArguments,
) -> Result {
    let report = bisect::report_options(arguments);
    check_destination(style, &report)?;
    let text = ExperimentText::read(&arguments.file)?;
    let experiment: Experiment = text.send(api, bisect::submission(arguments))?;
    let mut command = command_line(experiment.id, global, &report)?;
    command.arg("--bisection");
    hand_over(api, command, experiment.id)?;
    print_id(style, experiment)
}

/// Queues a range of commits, and lists its experiments once a detached process is working on them.
pub fn backfill(
    api: &Connection,
    global: &Global,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    commits: &str,
) -> Result {
    backfill::refuse_report(report)?;
    let range: Backfill = ExperimentText::read(file)?.send(api, backfill::submission(commits))?;
    range.notes.iter().for_each(terminal::note);
    let pending = range.commits.iter().filter(|entry| !entry.skipped);
    let pending = pending.map(|entry| entry.experiment).sorted().collect_vec();
    if let Some(&first) = pending.first() {
        let mut command = command_line(first, global, report)?;
        command.arg(format!("--backfill={}", pending.iter().join(",")));
        hand_over(api, command, first)?;
        terminal::tell(format!(
            "The range goes on without this terminal. `ranksweep cancel {first} --backfill` ends it."
        ));
    }
    style.show(&range, backfill::describe)
}

fn check_destination(style: Style, report: &ReportOptions) -> Result {
    if report.is_given() && !Destination::choose(report, style, Format::Table)?.is_file() {
        let message = "with --detach, the report cannot go to standard output";
        return Err(Failure::new(message).help("add -o FILE, or use `ranksweep show` later"));
    }
    Ok(())
}

/// Gives the data folder up to the process that `command` starts, which begins with experiment `id`.
fn hand_over(api: &Connection, command: Command, id: ExperimentId) -> Result {
    api.close();
    let log = api.data_folder().map(|folder| folder.join(LOG));
    start_detached(command, log.as_deref()).map_err(|error| {
        let message = format!("experiment {id} is queued, but could not be detached: {error}");
        let help = format!("`ranksweep resume {id}` runs it here, or says what is wrong");
        Failure::new(message).help(help).not_the_input()
    })
}

fn print_id(style: Style, experiment: Experiment) -> Result {
    let id = experiment.id;
    terminal::tell(format!(
        "Experiment {id} goes on without this terminal. \
         `ranksweep show {id}` prints its report, and `ranksweep cancel {id}` ends it."
    ));
    // The reason dates from before anything was working on it.
    let experiment = Experiment {
        waiting: None,
        ..experiment
    };
    style.show(&experiment, |_| format!("{id}\n"))
}

/// Repeats the user's options for the detached process. It inherits those of the environment.
fn command_line(id: ExperimentId, global: &Global, report: &ReportOptions) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("detached").arg(id.to_string());
    let typed = |name| global.was_typed(name);
    let format = report.format.and_then(|format| format.to_possible_value());
    let data = global.data.as_deref().filter(|_| typed("data"));
    let config = global.config.as_deref().filter(|_| typed("config"));
    let server = global.server.as_ref().filter(|_| typed("server"));
    let options = [
        ("--data=", data.map(Path::as_os_str)),
        ("--config=", config.map(Path::as_os_str)),
        ("--server=", server.map(AsRef::as_ref)),
        ("--output=", report.output.as_deref().map(Path::as_os_str)),
        (
            "--format=",
            format.as_ref().map(|format| format.get_name().as_ref()),
        ),
    ];
    for (flag, value) in options {
        command.args(value.map(|value| [flag.as_ref(), value].join("".as_ref())));
    }
    command.args(report.metric_list().map(|list| format!("--metric={list}")));
    command.args(global.json.then_some("--json"));
    Ok(command)
}

/// Starts the process, and returns once it has taken over.
fn start_detached(mut command: Command, log: Option<&Path>) -> io::Result<()> {
    let (mut command_end, process_end) = UnixStream::pair()?;
    let mut appending = File::options();
    appending.create(true).append(true).mode(0o600);
    let messages = log.map(|path| appending.open(path)).transpose()?;
    command
        .stdin(OwnedFd::from(process_end))
        .stdout(Stdio::null())
        .stderr(messages.map_or(Stdio::null(), Stdio::from))
        .spawn()?;
    // This closes the last other copy of the process's end, so that its death ends the wait.
    drop(command);
    command_end
        .read_exact(&mut [0])
        .map_err(|_| io::Error::other("the process for it ended at once"))
}

/// Is the detached process: runs an experiment to its end, and writes the report if one is wanted.
/// If it is the first of a `range` of commits, they are all run.
pub fn take_over(
    api: &Arc<Connection>,
    style: Style,
    id: ExperimentId,
    is_bisection: bool,
    range: &[ExperimentId],
    report: &ReportOptions,
) -> Result<ExitCode> {
    // In a session of its own, neither a closed terminal nor Ctrl-C reaches it.
    rustix::process::setsid().map_err(io::Error::from)?;
    let destination = Destination::choose(report, style, Format::Table)?;
    if !range.is_empty() {
        api.follow_backfill();
    }
    follow::prepare(api, OnHangUp::Pause)?;
    let experiment = api.json(Request::post(format!("experiments/{id}/resume")))?;
    let mut socket = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    // The work goes on even if the command that asked for it has gone.
    _ = socket.write_all(b"\n");

    if !range.is_empty() {
        for &id in range {
            let ended = backfill::follow_commit(api, id)?;
            terminal::tell(format!("Experiment {id} has ended: {}", ended.state));
        }
        return Ok(ExitCode::SUCCESS);
    }
    follow::to_the_end(api, experiment)?;
    let report = if is_bisection {
        bisect::write(api, id, &destination)?
    } else {
        reports::write(api, id, &destination)?
    };
    terminal::tell(format!("Experiment {id} has ended: {}", report.state));
    Ok(report.exit_status().into())
}
