//! A series as people look at it: its observations, its changes, and the notes on its machine.

use std::collections::HashMap;

use itertools::Itertools;

use super::list::hint_if_unknown;
use super::standing::standings;
use super::types::{History, HistoryQuery, Observation, ObservedCommit};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::ids::SeriesId;
use crate::launch::outcome::{BINARY, BINARY_HASH, COMMIT, COMMIT_SUBJECT, Provenance, REPOSITORY};
use crate::queue::COMMIT_LABEL;
use crate::report::Difference;
use crate::stats::median;
use crate::tracking::Tracking;
use crate::tracking::changes::PlacedChange;
use crate::tracking::detect::{Change, changes};

const FOLLOWS_FROM_COMMIT: [&str; 4] = [COMMIT, COMMIT_SUBJECT, BINARY, BINARY_HASH];

const DEFAULT_OBSERVATIONS: u32 = 500;
const MOST_OBSERVATIONS: u32 = 100_000;

impl Tracking {
    pub async fn history(&self, id: SeriesId, query: &HistoryQuery) -> Result<History> {
        self.refresh_alerts().await;
        let mut series = self.store.series(id).await?;
        self.add_headlines(std::slice::from_mut(&mut series))
            .await?;
        let mut observations = self.latest_observations(id, query.limit).await?;
        let provenances = self.store.provenances_of(&observations).await?;
        label_commits(&mut observations, &provenances);
        let mut hint = None;
        if let Some(label) = &query.by {
            observations = grouped_by(label, observations);
            if observations.is_empty() {
                hint = self.hint_at_unknown_label(id, label).await?;
            }
        }
        mark_differences(&mut observations, &provenances);

        let changes = if query.by.is_some() {
            // Groups make a history of their own, in another order than that of the series.
            let values = observations.iter().map(Observation::counted).collect_vec();
            let better = series.better;
            compute(move || changes(&values, better)).await?
        } else {
            changes_among(&observations, self.changes_in(id).await?)
        };
        let dated = changes
            .iter()
            .map(|change| (change, observations[change.index].at));
        Ok(History {
            standings: standings(&dated.collect_vec()),
            changes,
            notes: self.store.notes(Some(&series.machine)).await?,
            series,
            observations,
            hint,
        })
    }

    /// Tells of a label that no observation of a series has, not even an old one.
    async fn hint_at_unknown_label(&self, id: SeriesId, label: &str) -> Result<Option<String>> {
        let observations = self.store.observations(id, None, MOST_OBSERVATIONS).await?;
        let labels = observations
            .into_iter()
            .flat_map(|observation| observation.labels.into_keys());
        Ok(hint_if_unknown(
            "run in this history with the label",
            label,
            &labels.unique().collect_vec(),
        ))
    }

    /// Fetches as many observations as were asked for, and refuses to give fewer without a word.
    async fn latest_observations(
        &self,
        id: SeriesId,
        limit: Option<u32>,
    ) -> Result<Vec<Observation>> {
        let most = limit
            .unwrap_or(DEFAULT_OBSERVATIONS)
            .min(MOST_OBSERVATIONS + 1);
        let observations = self.store.observations(id, None, most).await?;
        if observations.len() > MOST_OBSERVATIONS as usize {
            return Err(Error::invalid(format!(
                "`limit` must be at most {MOST_OBSERVATIONS} for a history this long"
            )));
        }
        Ok(observations)
    }
}

/// Gives each observation the commit that it was built from. That becomes its label too, where its
/// experiment measured several and so has none.
fn label_commits(observations: &mut [Observation], provenances: &HashMap<i64, Provenance>) {
    for observation in observations {
        let provenance = observation.provenance.and_then(|id| provenances.get(&id));
        if let Some(commit) = provenance.and_then(commit_in) {
            let label = observation.labels.entry(COMMIT_LABEL.into());
            label.or_insert_with(|| commit.hash.clone());
            observation.commit = Some(commit);
        }
    }
}

fn commit_in(provenance: &Provenance) -> Option<ObservedCommit> {
    let hash = provenance.get(COMMIT)?;
    // An archive can hold any text, and only a web page may become a link.
    let is_page =
        |address: &&String| address.starts_with("https://") || address.starts_with("http://");
    let repository = provenance.get(REPOSITORY).filter(is_page);
    Some(ObservedCommit {
        hash: hash.clone(),
        subject: provenance.get(COMMIT_SUBJECT).cloned().unwrap_or_default(),
        url: repository.map(|address| format!("{address}/commit/{hash}")),
    })
}

/// Gives the changes that start with one of these observations, each with its place among them.
fn changes_among(observations: &[Observation], placed: Vec<PlacedChange>) -> Vec<Change> {
    let places: HashMap<_, _> = observations
        .iter()
        .enumerate()
        .map(|(place, observation)| (observation.experiment, place))
        .collect();
    let among = |placed: PlacedChange| {
        // The first observation has none before it to be a change from.
        let index = *places.get(&placed.experiment).filter(|&&place| place > 0)?;
        Some(Change {
            index,
            ..placed.change
        })
    };
    placed.into_iter().filter_map(among).collect()
}

/// Marks on each observation how its provenance differs from the last one before it.
fn mark_differences(observations: &mut [Observation], provenances: &HashMap<i64, Provenance>) {
    let mut previous = None;
    for observation in observations {
        let Some(current) = observation.provenance.and_then(|id| provenances.get(&id)) else {
            continue;
        };
        if let Some(previous) = previous {
            observation.marks = Difference::between(previous, current);
            // Each run shows its commit anyway, and marks on all would hide those that matter.
            if previous.contains_key(COMMIT) && previous.get(COMMIT) != current.get(COMMIT) {
                let marks = &mut observation.marks;
                marks.retain(|mark| !FOLLOWS_FROM_COMMIT.contains(&mark.name.as_str()));
            }
        }
        previous = Some(current);
    }
}

/// Makes one observation of all that have the same value of a label, and drops those without the
/// label.
fn grouped_by(label: &str, observations: Vec<Observation>) -> Vec<Observation> {
    let groups = observations
        .into_iter()
        .filter_map(|observation| Some((observation.labels.get(label)?.clone(), observation)))
        .into_group_map();
    groups
        .values()
        .map(|group| combined(group))
        .sorted_by_key(|observation| (observation.at, observation.experiment))
        .collect()
}

/// Gives the median of the observations that count, at the time of the group's first.
fn combined(group: &[Observation]) -> Observation {
    let counted = group
        .iter()
        .filter(|observation| observation.counted().is_some())
        .collect_vec();
    let Some(&latest) = counted.last() else {
        return group[0].clone();
    };
    let median_of = |field: fn(&Observation) -> Option<f64>| {
        median(&counted.iter().copied().filter_map(field).collect_vec())
    };
    Observation {
        at: group[0].at,
        value: median_of(|observation| observation.value),
        low: median_of(|observation| observation.low),
        high: median_of(|observation| observation.high),
        ..latest.clone()
    }
}
