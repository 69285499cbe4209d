//! `bisect`.

use std::process::ExitCode;
use std::sync::Arc;

use super::experiment_text::ExperimentText;
use super::html_report;
use crate::base::ids::ExperimentId;
use crate::base::text::plain;
use crate::build::git::short_hash;
use crate::cli::arguments::{BisectArguments, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::follow::{self, OnHangUp};
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::experiment::plan::Culprit;
use crate::queue::{BisectionQuery, Experiment};
use crate::report::formats::{self, Format};
use crate::report::{BisectionReport, Report};

pub fn run(api: &Arc<Connection>, style: Style, arguments: &BisectArguments) -> Result<ExitCode> {
    let destination = Destination::choose(&report_options(arguments), style, Format::Table)?;
    let text = ExperimentText::read(&arguments.file)?;
    follow::prepare(api, OnHangUp::Pause)?;
    let experiment: Experiment = text.send(api, submission(arguments))?;
    let id = experiment.id;
    follow::to_the_end(api, experiment)?;
    Ok(write(api, id, &destination)?.exit_status().into())
}

/// Here `--metric` chooses what is followed, and so holds for every format.
pub fn report_options(arguments: &BisectArguments) -> ReportOptions {
    ReportOptions {
        format: arguments.report.format,
        output: arguments.report.output.clone(),
        metric: Vec::new(),
    }
}

/// The request that queues a bisection.
pub fn submission(arguments: &BisectArguments) -> Request {
    let query = BisectionQuery {
        good: arguments.good.clone(),
        bad: arguments.bad.clone(),
        metric: arguments.report.metric_list(),
        max_launches: arguments.max_launches,
    };
    Request::post("bisections").parameters(&query).only_once()
}

/// Writes what a bisection has found, and gives the report of its experiment.
pub fn write(api: &Connection, id: ExperimentId, destination: &Destination) -> Result<Report> {
    let bisection: BisectionReport = api.json(Request::get(format!("bisections/{id}")))?;
    let report: Report = api.json(Request::get(format!("experiments/{id}/report")))?;
    if destination.format == Format::Html {
        let request = html_report::request(&[id], &[]);
        html_report::write(api, request, destination, &bisection)?;
    } else {
        destination.write(&bisection, |bisection, format, is_styled| match format {
            Format::Json => formats::json(bisection),
            _ => formats::report(&report, format, is_styled),
        })?;
    }
    if destination.is_file() {
        terminal::tell(plain(&report.answer));
    }
    Ok(report)
}

/// Sums up a bisection's culprits for a list of experiments.
pub fn in_brief(culprits: &[Culprit], has_ended: bool) -> String {
    let name = |culprit: &Culprit| match &culprit.commit {
        Some(commit) => short_hash(commit).to_owned(),
        None => format!("one of {} commits", culprit.candidates.len()),
    };
    let names: Vec<String> = culprits.iter().map(name).collect();
    match names.as_slice() {
        [] if has_ended => "bisection: no culprit".into(),
        [] => "bisection".into(),
        names => format!("bisection: {}", names.join(", ")),
    }
}
