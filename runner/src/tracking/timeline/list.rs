//! Gathers what a timeline is made of, and adds to its entries what else changed.

use std::collections::HashSet;

use itertools::Itertools;

use super::entries::{self, RankedEntry, day_of};
use super::step::{Step, Subject};
use super::types::{Choices, Timeline, TimelineEntry, TimelineFilter};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::ids::SeriesId;
use crate::experiment::settings::WALL_TIME;
use crate::report::Difference;
use crate::tracking::Tracking;
use crate::tracking::series::standing::standings_of_placed;
use crate::tracking::series::{ALL_METRICS, SeriesFilter};

impl Tracking {
    /// Gives the entries that match. An empty timeline says if the filter names something unknown.
    pub async fn timeline(
        &self,
        series: &SeriesFilter,
        filter: TimelineFilter,
    ) -> Result<Timeline> {
        if let Some((since, until)) = filter.since.zip(filter.until)
            && since > until
        {
            return Err(Error::invalid(format!(
                "`since` is {since}, which is after `until`, {until}"
            )));
        }
        self.refresh_alerts().await;
        let whole_places = SeriesFilter {
            machine: series.machine.clone(),
            track: series.track.clone(),
            metric: Some(ALL_METRICS.into()),
            ..SeriesFilter::default()
        };
        let narrowed = series.or_all_metrics();
        let shown = self.store.all_matching_series(&narrowed).await?;
        if shown.is_empty() {
            return Ok(Timeline {
                entries: Vec::new(),
                total: 0,
                hint: self.hint_at_unknown_name(&narrowed).await?,
            });
        }
        let mut all = self.store.all_matching_series(&whole_places).await?;
        let left_out = self.series_left_out(series.metric.as_deref()).await?;
        all.retain(|id| !left_out.contains(id));
        let shown = shown.into_iter().collect();
        let (ranked, total) = self.ranked_entries(&all, shown, filter).await?;
        Ok(Timeline {
            entries: self.with_what_else_changed(ranked).await?,
            total,
            hint: None,
        })
    }

    pub async fn timeline_choices(&self) -> Result<Choices> {
        Ok(Choices {
            tracks: self.store.tracks().await?,
            metrics: self.store.metrics().await?,
        })
    }

    /// Gives the series that count only if `metric` asks for them. A program's `wall_time` is mostly
    /// the noise of starting MPI, and each row of a table repeats it, so it would outweigh and
    /// misdate real changes.
    pub(super) async fn series_left_out(&self, metric: Option<&str>) -> Result<HashSet<SeriesId>> {
        if matches!(metric, Some(WALL_TIME | ALL_METRICS)) {
            return Ok(HashSet::new());
        }
        Ok(HashSet::from_iter(self.store.incidental_series().await?))
    }

    async fn ranked_entries(
        &self,
        series: &[SeriesId],
        shown: HashSet<SeriesId>,
        filter: TimelineFilter,
    ) -> Result<(Vec<RankedEntry>, usize)> {
        let spans = self.store.spans(series).await?;
        let mut changes_by_series = self.changes_of(series).await?;
        let mut changes = Vec::new();
        for (place, span) in spans.iter().enumerate() {
            let placed = changes_by_series.remove(&span.name.id).unwrap_or_default();
            let standings = standings_of_placed(&placed);
            let worth_showing = placed
                .into_iter()
                .zip(standings)
                .filter(|(_, standing)| filter.minor || !standing.minor);
            changes.extend(worth_showing.map(|(placed, standing)| (place, placed, standing)));
        }
        let first_observations = changes
            .iter()
            .map(|(place, placed, _)| (spans[*place].name.id, placed.experiment))
            .collect_vec();
        let surroundings = self.store.surroundings(&first_observations).await?;
        compute(move || {
            let subjects = spans.into_iter().map(Subject::from).collect_vec();
            let steps = changes
                .into_iter()
                .zip(surroundings)
                .map(|((place, placed, standing), surroundings)| {
                    Step::new(&subjects[place], placed, standing, surroundings)
                })
                .collect_vec();
            entries::ranked(&subjects, &steps, &shown, &filter)
        })
        .await
    }

    async fn with_what_else_changed(&self, ranked: Vec<RankedEntry>) -> Result<Vec<TimelineEntry>> {
        let notes = self.store.notes(None).await?;
        let mut entries = Vec::new();
        for RankedEntry {
            entry,
            dated_by,
            previous_at,
        } in ranked
        {
            let before = self.store.circumstances(dated_by, entry.previous).await?;
            let after = self.store.circumstances(dated_by, entry.experiment).await?;
            let concerning = notes.iter().filter(|note| {
                let is_between = previous_at < note.at && note.at <= entry.at;
                note.machine
                    .as_ref()
                    .is_none_or(|machine| *machine == entry.machine)
                    && (is_between || day_of(note.at) == entry.date)
            });
            entries.push(TimelineEntry {
                notes: concerning.cloned().collect(),
                causes: Difference::between(&before, &after),
                ..entry
            });
        }
        Ok(entries)
    }
}
