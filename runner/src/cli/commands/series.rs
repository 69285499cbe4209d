//! `series`, `history`, `exclude` and `restore`.

use itertools::Itertools;
use serde_json::json;

use super::changes;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::text::{clip, plain};
use crate::base::units::quantity;
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::tracking::series::{
    Exclusions, History, HistoryQuery, Series, SeriesFilter, SeriesPage,
};

/// The most of a label's value that a history shows.
const LABEL_CHARS: usize = 12;

pub fn list(api: &Connection, style: Style, filter: &SeriesFilter) -> Result {
    let page: SeriesPage = api.json(Request::get("series").parameters(filter))?;
    if let Some(hint) = &page.hint {
        terminal::note(hint);
    }
    style.show(&page, |page| {
        terminal::point_to_next_page("--after", page.next);
        let header = [
            "id", "point", "metric", "machine", "track", "latest", "alert",
        ];
        output::table(&header, page.series.iter().map(series_row))
    })
}

fn series_row(series: &Series) -> Vec<String> {
    let latest = match series.recent.first() {
        Some(&Some(value)) => quantity(value, &series.unit),
        _ => "none".into(),
    };
    vec![
        series.id.to_string(),
        series.label.clone(),
        series.metric.clone(),
        series.machine.clone(),
        series.track.clone(),
        latest,
        series.alert.map(|id| id.to_string()).unwrap_or_default(),
    ]
}

pub fn history(api: &Connection, style: Style, id: SeriesId, query: &HistoryQuery) -> Result {
    let history: History = api.json(Request::get(format!("series/{id}")).parameters(query))?;
    if let Some(hint) = &history.hint {
        terminal::note(hint);
    }
    style.show(&history, describe_history)
}

fn describe_history(history: &History) -> String {
    let series = &history.series;
    let rows = (0..history.observations.len()).map(|index| observation_row(history, index));
    let table = output::table(&["date", "experiment", &series.metric, "labels", ""], rows);
    let answer = match history.changes.last() {
        Some(change) => {
            let observation = &history.observations[change.index];
            format!(
                "The last change was on {}, with experiment {}: {}.",
                observation.at.local(),
                observation.experiment,
                changes::describe(change)
            )
        }
        None => "No change was found.".into(),
    };
    format!(
        "{} on {}\n{table}\n{answer}\n",
        plain(&series.label),
        plain(&series.machine)
    )
}

fn observation_row(history: &History, index: usize) -> Vec<String> {
    let observation = &history.observations[index];
    let value = match observation.value {
        Some(value) => quantity(value, &history.series.unit),
        None => "FAILED".into(),
    };
    let labels = observation
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={}", clip(value, LABEL_CHARS)))
        .chain(observation.imported.then(|| "(imported)".into()))
        .join(" ");
    vec![
        observation.at.local(),
        observation.experiment.to_string(),
        value,
        labels,
        remarks(history, index).join("; "),
    ]
}

/// Lists what is special about an observation, and the notes since the one before it.
fn remarks(history: &History, index: usize) -> Vec<String> {
    let observation = &history.observations[index];
    let change = history.changes.iter().find(|change| change.index == index);
    let mut remarks = Vec::from_iter(change.map(changes::describe));
    remarks.extend(observation.failure.clone());
    if let Some(reason) = &observation.excluded {
        remarks.push(format!("excluded: {reason}"));
    }
    for mark in &observation.marks {
        remarks.push(format!("new {}", mark.name));
    }
    if let Some(previous) = history.observations[..index].last() {
        for note in &history.notes {
            if previous.at < note.at && note.at <= observation.at {
                remarks.push(note.text.clone());
            }
        }
    }
    remarks
}

/// Says if an experiment's results do not count in their histories.
pub fn note_exclusions(api: &Connection, id: ExperimentId) {
    // A server of an earlier release cannot tell, which must not fail the report.
    let request = Request::get(format!("experiments/{id}/exclusion"));
    if let Ok(Exclusions { series, excluded }) = api.json(request)
        && !excluded.is_empty()
    {
        let reasons = excluded.iter().map(|each| &each.reason).unique().join("; ");
        terminal::note(format!(
            "experiment {id} is excluded from {} of its {series} series: {reasons}",
            excluded.len()
        ));
    }
}

pub fn exclude(
    api: &Connection,
    style: Style,
    id: ExperimentId,
    series: Option<SeriesId>,
    reason: &str,
) -> Result {
    let request = Request::put(format!("experiments/{id}/exclusion"))
        .parameter("series", series)
        .json(&json!({"reason": reason}));
    api.send(request)?;
    style.confirm(&json!({"excluded": id, "series": series}))
}

pub fn restore(
    api: &Connection,
    style: Style,
    id: ExperimentId,
    series: Option<SeriesId>,
) -> Result {
    api.send(Request::delete(format!("experiments/{id}/exclusion")).parameter("series", series))?;
    style.confirm(&json!({"restored": id, "series": series}))
}
