//! `alerts`.

use super::changes;
use crate::base::text::{clip, plain};
use crate::build::git::short_hash;
use crate::cli::arguments::AlertAction;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::tracking::alerts::{Alert, AlertFilter, AlertPage, AlertState};
use crate::tracking::series::History;
use crate::tracking::webhooks::FailedCall;

/// The most of a cause's old or new value that is shown.
const CAUSE_CHARS: usize = 50;

pub fn list(api: &Connection, style: Style, filter: &AlertFilter) -> Result {
    let page = api.json(Request::get("alerts").parameters(filter))?;
    style.show(&page, describe_page)
}

pub fn act(api: &Connection, style: Style, action: &AlertAction) -> Result {
    let request = match action {
        AlertAction::Show { id } => Request::get(format!("alerts/{id}")),
        AlertAction::Acknowledge { id } => Request::post(format!("alerts/{id}/acknowledge")),
        AlertAction::Accept { id } => Request::post(format!("alerts/{id}/accept")),
    };
    style.show(&api.json(request)?, describe_alert)
}

/// Says since when a series fails, if its latest run that is not excluded has failed. Its last
/// level alone would read as if all were well.
pub fn describe_failing(history: &History) -> Option<String> {
    let first_failure = (history.observations.iter().rev())
        .filter(|observation| observation.excluded.is_none())
        .take_while(|observation| observation.failure.is_some())
        .last()?;
    Some(format!("It has failed since {}.", first_failure.at.local()))
}

fn describe_page(page: &AlertPage) -> String {
    terminal::point_to_next_page("--before", page.next);
    let rows = page.alerts.iter().map(|alert| {
        vec![
            alert.id.to_string(),
            alert.state.to_string(),
            alert.at.local(),
            alert.machine.clone(),
            blame_in_brief(alert),
            alert.summary.clone(),
        ]
    });
    output::table(&["id", "state", "since", "machine", "blame", "what"], rows)
}

fn describe_alert(alert: &Alert) -> String {
    format!(
        "Alert {} is {}: since {} (experiment {}) on {}\n{}{}{}\n{}\n{}",
        alert.id,
        standing(alert),
        alert.at.local(),
        alert.experiment,
        plain(&alert.machine),
        explanation_line(alert),
        blame_lines(alert),
        alert
            .failed_calls
            .iter()
            .map(failed_call_line)
            .collect::<String>(),
        series_table(alert),
        causes_table(alert)
    )
}

/// Gives the blame with the commits that are known, as in `code 1a2b3c4d`.
fn blame_in_brief(alert: &Alert) -> String {
    let culprits = alert.culprits.iter();
    let commits = culprits.filter_map(|culprit| Some(short_hash(culprit.commit.as_ref()?).into()));
    let blame = alert.blame.map(|blame| blame.to_string());
    let words: Vec<String> = blame.into_iter().chain(commits).collect();
    words.join(" ")
}

fn explanation_line(alert: &Alert) -> String {
    let explanation = alert.explanation.as_ref();
    explanation.map_or_else(String::new, |it| plain(&it.sentence) + "\n")
}

fn blame_lines(alert: &Alert) -> String {
    let Some(reason) = &alert.blame_reason else {
        return String::new();
    };
    let blame = alert.blame.map_or("not known".into(), |it| it.to_string());
    let mut lines = format!("Blame: {blame}. {}\n", plain(reason));
    for (what, experiment) in [("trial", alert.trial), ("bisection", alert.bisection)] {
        lines.extend(experiment.map(|id| format!("Its {what} is experiment {id}.\n")));
    }
    lines
}

/// Gives both the finding and the answer, of which the state tells only one.
fn standing(alert: &Alert) -> String {
    match alert.answer {
        Some(answer) => format!("{} and {}", alert.finding, AlertState::from(answer)),
        None => alert.finding.to_string(),
    }
}

fn failed_call_line(call: &FailedCall) -> String {
    let outlook = match call.next_at {
        Some(next_at) => format!("It is tried again at {}.", next_at.local()),
        None => "It is not tried again.".into(),
    };
    let webhook = plain(&call.webhook);
    format!(
        "The webhook `{webhook}` has not been told: {}. {outlook}\n",
        call.error
    )
}

fn series_table(alert: &Alert) -> String {
    let rows = alert.series.iter().map(|affected| {
        let change = affected.change.as_ref().map(changes::describe);
        vec![
            affected.series.to_string(),
            affected.label.clone(),
            affected.metric.clone(),
            affected.state.to_string(),
            affected.detail.clone().or(change).unwrap_or_default(),
        ]
    });
    output::table(&["series", "point", "metric", "state", "what"], rows)
}

fn causes_table(alert: &Alert) -> String {
    if alert.causes.is_empty() {
        return "Nothing recorded differs from the run before.\n".into();
    }
    let cell = |value: &Option<String>| clip(value.as_deref().unwrap_or("(none)"), CAUSE_CHARS);
    let rows = alert.causes.iter().map(|cause| {
        vec![
            cause.name.clone(),
            cell(&cause.baseline),
            cell(&cause.candidate),
        ]
    });
    output::table(&["likely cause", "before", "after"], rows)
}
