//! The commands that look at experiments, and change their course.

use itertools::Itertools;
use serde_json::json;

use super::bisect;
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::base::text::{clip, plain, plain_lines};
use crate::cli::arguments::LogsArguments;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::queue::{
    Experiment, ExperimentFilter, ExperimentPage, Launch, LaunchFilter, LaunchPage,
};
use crate::report::Report;
use crate::report::gate_in_place_of;

/// The most of a label's value that a list shows.
const LABEL_CHARS: usize = 20;

const LAUNCHES_PER_PAGE: u32 = 500;

pub fn list(api: &Connection, style: Style, filter: &ExperimentFilter) -> Result {
    let page: ExperimentPage = api.json(Request::get("experiments").parameters(filter))?;
    terminal::point_to_next_page("--before", page.next);
    style.show(&page, |page| {
        let header = ["id", "name", "state", "launches", "submitted", "labels", ""];
        output::table(&header, page.experiments.iter().map(experiment_row))
    })
}

fn experiment_row(experiment: &Experiment) -> Vec<String> {
    let state = match experiment.gate {
        _ if let Some(gate) = gate_in_place_of(experiment.state, experiment.gate) => {
            format!("gate {gate}")
        }
        Some(gate) => format!("{}, gate {gate}", experiment.state),
        None => experiment.state.to_string(),
    };
    let progress = &experiment.progress;
    let labels = experiment
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={}", clip(value, LABEL_CHARS)))
        .join(" ");
    let culprits = experiment.culprits.as_ref();
    let bisection =
        culprits.map(|culprits| bisect::in_brief(culprits, experiment.state.is_final()));
    let remarks = bisection.iter().chain(&experiment.waiting).join("; ");
    vec![
        experiment.id.to_string(),
        experiment.name.clone(),
        state,
        format!("{}/{}", progress.passed + progress.failed, progress.planned),
        experiment.submitted_at.local(),
        labels,
        remarks,
    ]
}

pub fn logs(api: &Connection, style: Style, arguments: &LogsArguments) -> Result {
    let path = format!("experiments/{}/launches", arguments.id);
    let mut filter = LaunchFilter {
        point: arguments.point.clone(),
        state: arguments.failed.then_some(State::Failed),
        profiled: arguments.profiled.then_some(true),
        after: None,
        limit: Some(LAUNCHES_PER_PAGE),
    };
    let is_wanted = |launch: &&Launch| {
        launch.started_at.is_some() && arguments.launch.is_none_or(|id| id == launch.id)
    };
    let mut has_printed = false;
    loop {
        let page: LaunchPage = api.json(Request::get(&path).parameters(&filter))?;
        for launch in page.launches.iter().filter(is_wanted) {
            let log = api.text(Request::get(format!("launches/{}/log", launch.id)))?;
            style.show(&json!({"launch": launch, "log": log}), |_| {
                headed_log(launch, &log)
            })?;
            has_printed = true;
        }
        if page.next.is_none() {
            break;
        }
        filter.after = page.next;
    }
    if !has_printed {
        terminal::note(format!(
            "experiment {} has run no such launch",
            arguments.id
        ));
    }
    Ok(())
}

fn headed_log(launch: &Launch, log: &str) -> String {
    let error = match (&launch.error, launch.failed_rows) {
        (Some(error), _) => format!(": {}", plain(error)),
        (None, Some(rows @ 1..)) => format!(", but failed {rows} of its rows"),
        (None, _) => String::new(),
    };
    let text = format!(
        "== launch {} of point {}, round {}: {}{error}\n{}",
        launch.id,
        launch.point,
        launch.round + 1,
        launch.state,
        plain_lines(log)
    );
    format!("{}\n", text.trim_end())
}

/// Posts to the route `action` below an experiment, and prints where the experiment then stands.
pub fn act(api: &Connection, style: Style, id: ExperimentId, action: &str) -> Result {
    let experiment = api.json(Request::post(format!("experiments/{id}/{action}")))?;
    style.show(&experiment, describe_state)
}

/// Judges an experiment's logs again, and passes on its notes, which say if those were cut.
pub fn reread(api: &Connection, style: Style, id: ExperimentId) -> Result {
    act(api, style, id, "reread")?;
    let report: Report = api.json(Request::get(format!("experiments/{id}/report")))?;
    for note in &report.outline.notes {
        terminal::tell(note);
    }
    Ok(())
}

pub fn set_priority(api: &Connection, style: Style, id: ExperimentId, priority: i32) -> Result {
    let request = Request::patch(format!("experiments/{id}")).json(&json!({"priority": priority}));
    style.show(&api.json(request)?, describe_state)
}

fn describe_state(experiment: &Experiment) -> String {
    let Experiment { id, state, .. } = experiment;
    match experiment.priority {
        0 => format!("Experiment {id} is {state}.\n"),
        priority => format!("Experiment {id} is {state}, with priority {priority}.\n"),
    }
}

pub fn delete(api: &Connection, style: Style, ids: &[ExperimentId]) -> Result {
    let ids = ids.iter().unique().collect_vec();
    for id in &ids {
        api.remove(Request::delete(format!("experiments/{id}")))?;
        terminal::tell(format!("Experiment {id} is deleted."));
    }
    style.confirm(&json!({"deleted": ids}))
}
