//! `series`, `history`, `exclude` and `restore`.

use itertools::Itertools;
use serde_json::json;

use super::changes;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::text::{clip, plain};
use crate::base::units::{count, quantity};
use crate::cli::client::{Connection, Request};
use crate::cli::failure::Result;
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::report::{self, RequirementVerdict};
use crate::tracking::detect::Change;
use crate::tracking::series::{
    Exclusions, Headline, History, HistoryQuery, Series, SeriesFilter, SeriesPage, SeriesPaging,
};

/// The most of a label's value that a history shows.
const LABEL_CHARS: usize = 12;

pub fn list(
    api: &Connection,
    style: Style,
    filter: &SeriesFilter,
    paging: &SeriesPaging,
) -> Result {
    let request = Request::get("series").parameters(filter).parameters(paging);
    let page: SeriesPage = api.json(request)?;
    if let Some(hint) = &page.hint {
        terminal::note(hint);
    }
    style.show(&page, |page| {
        terminal::point_to_next_page("--after", page.next);
        let header = [
            "id",
            "point",
            "metric",
            "machine",
            "track",
            "latest",
            "alert",
            "standing change",
        ];
        output::table(&header, page.series.iter().map(series_row))
    })
}

fn series_row(series: &Series) -> Vec<String> {
    let latest = match series.recent.first() {
        Some(&Some(value)) => quantity(value, &series.unit),
        _ => "none".into(),
    };
    let headline = series
        .headline
        .as_ref()
        .map(|headline| format!("{} since {}", size_left(headline), headline.at.local()));
    vec![
        series.id.to_string(),
        series.label.clone(),
        series.metric.clone(),
        series.machine.clone(),
        series.track.clone(),
        latest,
        series.alert.map(|id| id.to_string()).unwrap_or_default(),
        headline.unwrap_or_default(),
    ]
}

pub fn history(
    api: &Connection,
    style: Style,
    id: SeriesId,
    query: &HistoryQuery,
    with_minor: bool,
) -> Result {
    let history: History = api.json(Request::get(format!("series/{id}")).parameters(query))?;
    if let Some(hint) = &history.hint {
        terminal::note(hint);
    }
    style.show(&history, |history| describe_history(history, with_minor))
}

fn describe_history(history: &History, with_minor: bool) -> String {
    let series = &history.series;
    let rows =
        (0..history.observations.len()).map(|index| observation_row(history, index, with_minor));
    let table = output::table(&["date", "experiment", &series.metric, "labels", ""], rows);
    let mut answer = match &series.headline {
        Some(headline) => describe_headline(headline, history),
        None if history.changes.is_empty() => "No change was found.".into(),
        None => "No change of 2% or more stands.".into(),
    };
    let minor = history
        .standings
        .iter()
        .filter(|standing| standing.minor)
        .count();
    if minor > 0 && !with_minor {
        answer += &format!(
            " --minor shows {}.",
            count(minor, "minor change", "minor changes")
        );
    }
    let answer = super::alerts::describe_failing(history).unwrap_or(answer);
    format!(
        "{} on {}\n{table}\n{answer}\n",
        plain(&series.label),
        plain(&series.machine)
    )
}

fn describe_headline(headline: &Headline, history: &History) -> String {
    let is_last = history
        .changes
        .last()
        .is_some_and(|last| history.observations[last.index].experiment == headline.experiment);
    let subject = if is_last {
        "The last change"
    } else {
        "The most important change that still stands"
    };
    let sentence = format!(
        "{subject} was on {}, with experiment {}: {}.",
        headline.at.local(),
        headline.experiment,
        changes::describe(&headline.change)
    );
    let left = size_left(headline);
    if left == size_of(&headline.change) {
        sentence
    } else {
        format!("{sentence} It was partly undone, which leaves it {left}.")
    }
}

fn size_of(change: &Change) -> String {
    change
        .badness()
        .map_or_else(|| change.direction.to_string(), report::change)
}

/// Words what is left of a headline's change.
fn size_left(headline: &Headline) -> String {
    size_of(&Change {
        ratio: headline.remaining,
        ..headline.change.clone()
    })
}

fn observation_row(history: &History, index: usize, with_minor: bool) -> Vec<String> {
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
        remarks(history, index, with_minor).join("; "),
    ]
}

/// Lists what is special about an observation, and the notes since the one before it.
fn remarks(history: &History, index: usize, with_minor: bool) -> Vec<String> {
    let observation = &history.observations[index];
    let mut remarks = Vec::new();
    for (change, standing) in history.changes.iter().zip(&history.standings) {
        if change.index == index && (with_minor || !standing.minor) {
            remarks.push(changes::describe(change));
            remarks.extend(
                standing
                    .undone_at
                    .map(|at| format!("undone on {}", at.local())),
            );
        }
    }
    remarks.extend(
        observation
            .commit
            .as_ref()
            .map(|commit| commit.subject.clone()),
    );
    remarks.extend(observation.failure.clone());
    let required = observation.required.as_ref();
    let missed = required.filter(|required| required.verdict == RequirementVerdict::Missed);
    remarks.extend(missed.map(|_| "missed its requirement".into()));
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
