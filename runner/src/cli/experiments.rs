//! The commands that look at experiments, and change their course.

use itertools::Itertools;
use serde_json::json;
use ureq::http::Method;

use super::arguments::{Comparing, Logs, ReportOptions};
use super::connection::Connection;
use super::follow::Interrupts;
use super::{Done, follow, output, submit};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::base::text::{clip, plain, plain_lines};
use crate::queue::{Experiment, ExperimentFilter, ExperimentPage, LaunchFilter, LaunchPage};
use crate::report::formats::{self, Format};
use crate::report::{CompareReport, Gate, Report};

impl ReportOptions {
    /// The flag decides, then `--json`, then the file's extension.
    fn format(&self, connection: &Connection, default: Format) -> Format {
        let by_extension = match self
            .output
            .as_ref()
            .and_then(|path| path.extension()?.to_str())
        {
            Some("xml") => Some(Format::Junit),
            extension => {
                extension.and_then(|extension| clap::ValueEnum::from_str(extension, true).ok())
            }
        };
        self.format
            .or(connection.global.json.then_some(Format::Json))
            .or(by_extension)
            .unwrap_or(default)
    }

    fn is_styled(&self) -> bool {
        self.output.is_none() && output::is_terminal()
    }
}

/// Gives the exit status that the report calls for. The format is a table unless there is a `default`.
pub fn print_report(
    connection: &Connection,
    id: ExperimentId,
    options: &ReportOptions,
    default: Option<Format>,
) -> Done {
    let report: Report = connection
        .api
        .get(&format!("experiments/{id}/report"))
        .json()?;
    let text = formats::report(
        &report,
        options.format(connection, default.unwrap_or(Format::Table)),
        options.is_styled(),
    );
    output::copy(text.as_bytes(), options.output.as_deref())?;
    if options.output.is_some() {
        eprintln!("{}", plain(&report.answer));
    }
    Ok(report.exit_status())
}

pub fn show(connection: &Connection, id: ExperimentId, options: &ReportOptions) -> Done {
    print_report(connection, id, options, None).map(|_| 0)
}

pub fn compare(
    connection: &Connection,
    Comparing {
        baseline,
        candidate,
        query,
        report: options,
    }: &Comparing,
) -> Done {
    let report: CompareReport = connection
        .api
        .get("compare")
        .query(&json!({"baseline": baseline, "candidate": candidate}))
        .query(query)
        .json()?;
    let text = formats::comparison(
        &report,
        options.format(connection, Format::Table),
        options.is_styled(),
    );
    output::copy(text.as_bytes(), options.output.as_deref()).map(|_| Gate::exit_status(report.gate))
}

pub fn list(connection: &Connection, filter: &ExperimentFilter) -> Done {
    let page: ExperimentPage = connection.api.get("experiments").query(filter).json()?;
    page.next
        .iter()
        .for_each(|next| eprintln!("There are more: add --before {next}"));
    connection.show(&page, |page| {
        let rows = page.experiments.iter().map(|found| {
            let gate = found
                .gate
                .map(|gate| format!(", gate {gate}"))
                .unwrap_or_default();
            let labels = found
                .labels
                .iter()
                .map(|(key, value)| format!("{key}={}", clip(value, 20)))
                .join(" ");
            let launches = format!(
                "{}/{}",
                found.progress.passed + found.progress.failed,
                found.progress.planned
            );
            vec![
                found.id.to_string(),
                found.name.clone(),
                format!("{}{gate}", found.state),
                launches,
                found.submitted_at.local(),
                labels,
                found.waiting.clone().unwrap_or_default(),
            ]
        });
        output::table(
            &["id", "name", "state", "launches", "submitted", "labels", ""],
            rows,
        )
    })
}

pub fn logs(connection: &Connection, which: &Logs) -> Done {
    let mut filter = LaunchFilter {
        point: which.point.clone(),
        state: which.failed.then_some(State::Failed),
        after: None,
        limit: Some(500),
    };
    let mut is_empty = true;
    loop {
        let page: LaunchPage = connection
            .api
            .get(&format!("experiments/{}/launches", which.id))
            .query(&filter)
            .json()?;
        for launch in page.launches.iter().filter(|launch| {
            launch.started_at.is_some() && which.launch.is_none_or(|id| id == launch.id)
        }) {
            is_empty = false;
            let log = connection
                .api
                .get(&format!("launches/{}/log", launch.id))
                .answer()?
                .text()?;
            connection.show(&json!({"launch": launch, "log": log}), |_| {
                let error = launch
                    .error
                    .as_ref()
                    .map(|error| format!(": {}", plain(error)))
                    .unwrap_or_default();
                format!(
                    "== launch {} of point {}, round {}: {}{error}\n{}",
                    launch.id,
                    launch.point,
                    launch.round + 1,
                    launch.state,
                    plain_lines(&log).trim_end()
                )
                .trim_end()
                .to_owned()
                    + "\n"
            })?;
        }
        filter.after = page.next;
        if page.next.is_none() {
            if is_empty {
                eprintln!("note: experiment {} has run no such launch", which.id);
            }
            return Ok(0);
        }
    }
}

fn tell(connection: &Connection, experiment: &Experiment) -> Done {
    connection.show(experiment, |found| {
        format!(
            "Experiment {} is {}, with priority {}.\n",
            found.id, found.state, found.priority
        )
        .replace(", with priority 0", "")
    })
}

/// `verb` is a route below the experiment.
pub fn act(connection: &Connection, id: ExperimentId, verb: &str) -> Done {
    tell(
        connection,
        &connection
            .api
            .post(&format!("experiments/{id}/{verb}"))
            .json()?,
    )
}

pub fn prioritise(connection: &Connection, id: ExperimentId, priority: i32) -> Done {
    tell(
        connection,
        &connection
            .api
            .call(Method::PATCH, &format!("experiments/{id}"))
            .send_json(&json!({"priority": priority}))?
            .json()?,
    )
}

pub fn resume(
    connection: Connection,
    id: ExperimentId,
    wait: bool,
    options: &ReportOptions,
) -> Done {
    start(
        connection,
        &format!("experiments/{id}/resume"),
        false,
        wait,
        options,
    )
}

pub fn rerun(
    connection: Connection,
    id: ExperimentId,
    failed: bool,
    wait: bool,
    options: &ReportOptions,
) -> Done {
    start(
        connection,
        &format!("experiments/{id}/rerun"),
        failed,
        wait,
        options,
    )
}

/// With no server to leave the work to, it waits in any case.
fn start(
    connection: Connection,
    path: &str,
    failed: bool,
    wait: bool,
    options: &ReportOptions,
) -> Done {
    let interrupts = Interrupts::new(&connection.runtime)?;
    let experiment = connection
        .api
        .post(path)
        .query(&json!({"failed": failed.then_some(true)}))
        .json()?;
    if wait || connection.owner.is_some() {
        follow::to_the_end(connection, interrupts, experiment, options)
    } else {
        submit::queued(&connection, &experiment)
    }
}

pub fn delete(connection: &Connection, ids: &[ExperimentId]) -> Done {
    for id in ids {
        connection
            .api
            .call(Method::DELETE, &format!("experiments/{id}"))
            .answer()?;
        eprintln!("Experiment {id} is deleted.");
    }
    Ok(0)
}
