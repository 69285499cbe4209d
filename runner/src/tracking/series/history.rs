//! A series as people look at it, and their corrections to it.

use itertools::Itertools;

use super::{History, HistoryQuery, Observation};
use crate::base::background::compute;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::report::Difference;
use crate::stats::median;
use crate::tracking::Tracking;
use crate::tracking::detect::changes;
use crate::tracking::imports::read_date;
use crate::tracking::machines::{NewNote, Note};

const USUAL_RUNS: u32 = 500;
const MOST_RUNS: u32 = 100_000;

impl Tracking {
    pub async fn history(&self, id: SeriesId, query: &HistoryQuery) -> Result<History> {
        let series = self.store.series(id).await?;
        let mut observations = self
            .store
            .observations(id, None, query.limit.unwrap_or(USUAL_RUNS).min(MOST_RUNS))
            .await?;
        if let Some(label) = &query.by {
            observations = grouped(observations, label);
        }
        let provenances = self
            .store
            .provenances(
                &observations
                    .iter()
                    .filter_map(|run| run.provenance)
                    .unique()
                    .collect_vec(),
            )
            .await?;
        let mut last = None;
        for run in &mut observations {
            let Some(own) = run.provenance.and_then(|id| provenances.get(&id)) else {
                continue;
            };
            run.marks = last
                .replace(own)
                .map(|before| Difference::between(before, own))
                .unwrap_or_default();
        }
        let (values, better) = (
            observations.iter().map(Observation::counted).collect_vec(),
            series.better,
        );
        Ok(History {
            changes: compute(move || changes(&values, better)).await?,
            notes: self.store.notes(Some(&series.machine)).await?,
            series,
            observations,
        })
    }

    pub async fn list_series(&self, filter: &super::SeriesFilter) -> Result<super::SeriesPage> {
        self.store.all_series(filter).await
    }

    /// Brings the series up to date with an experiment's corrected results, and raises no alert.
    pub async fn revise_series(
        &self,
        report: &crate::report::Results,
        track: Option<&str>,
    ) -> Result<()> {
        self.store.record_series(report, track).await.map(drop)
    }

    pub async fn exclude(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: &str,
    ) -> Result<()> {
        self.set_exclusion(experiment, series, Some(reason)).await
    }

    pub async fn restore(&self, experiment: ExperimentId, series: Option<SeriesId>) -> Result<()> {
        self.set_exclusion(experiment, series, None).await
    }

    async fn set_exclusion(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: Option<&str>,
    ) -> Result<()> {
        reason
            .map(|reason| check_text("a reason", reason))
            .transpose()?;
        self.store.exclude(experiment, series, reason).await?;
        self.queue.announce(Changed::Tracking);
        Ok(())
    }

    pub async fn add_note(&self, note: NewNote) -> Result<Note> {
        check_text("a note", &note.text)?;
        let zone = jiff::tz::TimeZone::system().iana_name().map(String::from);
        let at = note
            .date
            .map(|date| read_date(&date, zone))
            .transpose()?
            .unwrap_or_else(Moment::now);
        let note = self.store.add_note(at, note.machine, note.text).await?;
        self.queue.announce(Changed::Tracking);
        Ok(note)
    }
}

fn check_text(what: &str, text: &str) -> Result<()> {
    match text.trim().chars().count() {
        1..=limits::NOTE_CHARS => Ok(()),
        _ => Err(Error::invalid(format!(
            "{what} must have 1 to {} characters",
            limits::NOTE_CHARS
        ))),
    }
}

/// One observation for each value of a label, with the median of its runs, at the place of the first.
fn grouped(observations: Vec<Observation>, label: &str) -> Vec<Observation> {
    let labelled = observations
        .into_iter()
        .filter(|run| run.labels.contains_key(label));
    let merge = |runs: Vec<Observation>| {
        let counted = runs
            .iter()
            .filter(|run| run.counted().is_some())
            .collect_vec();
        let middle = |pick: fn(&Observation) -> Option<f64>| {
            median(&counted.iter().filter_map(|run| pick(run)).collect_vec())
        };
        match counted.last() {
            Some(&latest) => Observation {
                at: runs[0].at,
                value: middle(|run| run.value),
                low: middle(|run| run.low),
                high: middle(|run| run.high),
                ..latest.clone()
            },
            None => runs[0].clone(),
        }
    };
    labelled
        .into_group_map_by(|run| run.labels[label].clone())
        .into_values()
        .map(merge)
        .sorted_by_key(|run| (run.at, run.experiment))
        .collect()
}
