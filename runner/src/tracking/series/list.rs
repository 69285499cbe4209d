//! Lists series.

use super::standing::headline;
use super::types::{ALL_METRICS, Series, SeriesFilter, SeriesPage, SeriesPaging};
use crate::base::error::Result;
use crate::base::text::{clip, suggest};
use crate::database::{page, page_size};
use crate::experiment::spec::DEFAULT_TRACK;
use crate::tracking::Tracking;

impl Tracking {
    /// Gives a page of the series that match. An empty one says if the filter names something unknown.
    pub async fn list_series(
        &self,
        filter: &SeriesFilter,
        paging: &SeriesPaging,
    ) -> Result<SeriesPage> {
        self.refresh_alerts().await;
        let size = page_size(paging.limit);
        let mut ids = self
            .store
            .matching_series(filter, paging.after, size + 1)
            .await?;
        let hint = if ids.is_empty() {
            self.hint_at_unknown_name(filter).await?
        } else {
            None
        };
        let next = page(&mut ids, size, |&id| id);
        let mut series = self.store.series_with_ids(&ids).await?;
        self.add_headlines(&mut series).await?;
        Ok(SeriesPage { series, next, hint })
    }

    pub(super) async fn add_headlines(&self, listed: &mut [Series]) -> Result<()> {
        let ids: Vec<_> = listed.iter().map(|series| series.id).collect();
        let changes = self.changes_of(&ids).await?;
        for series in listed {
            series.headline = changes
                .get(&series.id)
                .and_then(|changes| headline(changes));
        }
        Ok(())
    }

    /// Tells of the first name in a filter that nothing has.
    pub(in crate::tracking) async fn hint_at_unknown_name(
        &self,
        filter: &SeriesFilter,
    ) -> Result<Option<String>> {
        let mut hints = Vec::new();
        if let Some(machine) = &filter.machine {
            let machines = self.store.machines().await?;
            let names: Vec<String> = machines.into_iter().map(|machine| machine.name).collect();
            hints.extend(hint_if_unknown("machine", machine, &names));
        }
        if let Some(track) = &filter.track
            && track != DEFAULT_TRACK
            && !self.store.has_experiment_on_track(track).await?
        {
            hints.extend(hint_if_unknown("track", track, &self.store.tracks().await?));
        }
        if let Some(metric) = &filter.metric
            && metric != ALL_METRICS
        {
            hints.extend(hint_if_unknown(
                "metric",
                metric,
                &self.store.metrics().await?,
            ));
        }
        if let Some(key) = &filter.point
            && !self.store.has_point(key).await?
        {
            hints.push(format!(
                "there is no point with the key `{}`",
                clip(key, 40)
            ));
        }
        Ok(hints.into_iter().next())
    }
}

/// Says that a name is not among the known ones, and suggests one that is. `None` if it is known.
pub fn hint_if_unknown(what: &str, name: &str, known: &[String]) -> Option<String> {
    if known.iter().any(|known| known == name) {
        return None;
    }
    let suggestion = suggest(name, known.iter().map(String::as_str));
    Some(format!(
        "there is no {what} `{}`: {suggestion}",
        clip(name, 40)
    ))
}
