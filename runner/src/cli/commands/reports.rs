//! `show`, `compare`, `require`, and the `export` of one experiment.

use std::borrow::Cow;
use std::process::ExitCode;

use serde::Deserialize;

use super::html_report;
use super::transfer::relay;
use crate::base::error::Error;
use crate::base::ids::ExperimentId;
use crate::cli::arguments::{CompareArguments, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::output::Style;
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::report::formats::{self, Format, TableQuery};
use crate::report::{CompareReport, Report, StartingSet, StartingSetQuery, choose_metrics};

/// The report of an experiment with more points is written by the service, and only passed on.
/// Where the service runs in this process, it would otherwise be in memory twice, and as JSON too.
const MOST_POINTS_FETCHED: u32 = 5000;

pub fn show(
    api: &Connection,
    style: Style,
    ids: &[ExperimentId],
    options: &ReportOptions,
    tables: &TableQuery,
) -> Result {
    let destination = Destination::choose(options, style, Format::Table)?.with_tables(tables)?;
    let &[id] = ids else {
        return html_report::write_several(api, ids, &destination);
    };
    let experiment = write_as_asked(api, id, &destination)?;
    if let Some(reason) = experiment.waiting.filter(|_| !experiment.state.is_final()) {
        terminal::tell(format!("Waiting: {reason}"));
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
    let metrics = choose_metrics(&report.outline, &destination.metrics).unwrap_or_else(|unknown| {
        terminal::note(format!("--metric has no effect, since {unknown}"));
        Vec::new()
    });
    deliver(api, &report, &metrics, destination).inspect_err(|_| {
        // The error alone would read as if the launches had been for nothing.
        terminal::tell(&report.answer);
        terminal::note(format!(
            "the results are stored, and `ranksweep show {id}` reports them"
        ));
    })?;
    Ok(report)
}

/// Writes an experiment's report, and refuses a metric that it lacks.
fn write_as_asked(
    api: &Connection,
    id: ExperimentId,
    destination: &Destination,
) -> Result<Experiment> {
    let experiment: Experiment = api.json(Request::get(format!("experiments/{id}")))?;
    if experiment.points > MOST_POINTS_FETCHED {
        pass_on(api, id, destination)?;
    } else {
        let report = fetch(api, id)?;
        let metrics = choose_metrics(&report.outline, &destination.metrics).map_err(Error::from)?;
        deliver(api, &report, &metrics, destination)?;
    }
    Ok(experiment)
}

/// As [`deliver`], but has the service write the report.
fn pass_on(api: &Connection, id: ExperimentId, destination: &Destination) -> Result {
    #[derive(Deserialize)]
    struct Conclusion {
        answer: String,
    }
    let metrics = &destination.metrics;
    let request = report_of(id)
        .parameter("format", destination.format)
        .parameters(&destination.tables)
        .parameter("metric", (!metrics.is_empty()).then(|| metrics.join(",")));
    relay(api, request, destination.file.as_deref())?;
    if destination.also_prints_json {
        relay(api, report_of(id), None)?;
    }
    if destination.is_file() {
        let Conclusion { answer } = api.part_of_json(report_of(id))?;
        terminal::tell(answer);
    }
    Ok(())
}

fn report_of(id: ExperimentId) -> Request {
    Request::get(format!("experiments/{id}/report"))
}

fn fetch(api: &Connection, id: ExperimentId) -> Result<Report> {
    api.json(report_of(id))
}

/// Writes a report. When it goes to a file, the terminal gets its answer.
fn deliver(
    api: &Connection,
    report: &Report,
    metrics: &[String],
    destination: &Destination,
) -> Result {
    if destination.format == Format::Html {
        let request = html_report::request(&[report.id], metrics);
        html_report::write(api, request, destination, report)?;
    } else if let Some(kind) = destination.tables.table {
        let sweep = destination.tables.sweep.as_deref();
        destination.write_unless_refused(report, |format, is_styled| {
            formats::report_table(report, metrics, kind, sweep, format, is_styled)
        })?;
    } else {
        destination.stream(report, |format, is_styled, out| {
            formats::write_report(Cow::Borrowed(report), metrics, format, is_styled, out)
        })?;
    }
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
    let tables = TableQuery {
        table: arguments.table,
        sweep: None,
    };
    let destination = Destination::choose(&options, style, Format::Table)?.with_tables(&tables)?;
    let request = || {
        Request::get("compare")
            .parameter("baseline", arguments.baseline)
            .parameter("candidate", arguments.candidate)
            .parameters(&arguments.query)
            .parameter("metric", arguments.report.metric_list())
    };
    let report: CompareReport = api.json(request())?;
    if destination.format == Format::Html {
        let as_html = request().parameter("format", Format::Html);
        html_report::write(api, as_html, &destination, &report)?;
    } else if let Some(kind) = tables.table {
        destination.write_unless_refused(&report, |format, is_styled| {
            formats::comparison_table(&report, kind, format, is_styled)
        })?;
    } else {
        destination.write(&report, formats::comparison)?;
    }
    if destination.is_file() {
        terminal::tell(&report.answer);
    }
    Ok(report.exit_status().into())
}
