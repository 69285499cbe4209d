//! Gives the changes of series, and works out anew those that are out of date.

use std::collections::HashMap;
use std::num::NonZero;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::place::placed_changes;
use super::sql::Analysis;
use super::types::PlacedChange;
use crate::base::background::compute;
use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::tracking::Tracking;

/// So many series share one commit, and one turn among the readers that wait for analyses.
const SERIES_AT_ONCE: usize = 64;

/// A login node has many cores, and they are not ours to fill.
const MOST_THREADS: usize = 4;

impl Tracking {
    /// Gives the changes in the whole history of each of these series that exists, the oldest
    /// first. That takes one query, unless a series has changed since it was last asked for.
    pub async fn changes_of(
        &self,
        series: &[SeriesId],
    ) -> Result<HashMap<SeriesId, Vec<PlacedChange>>> {
        let (mut current, outdated) = by_currency(self.store.analyses(series).await?);
        let outdated: Vec<SeriesId> = outdated.iter().map(|analysis| analysis.series).collect();
        for some in outdated.chunks(SERIES_AT_ONCE) {
            current.extend(self.bring_up_to_date(some).await?);
        }
        Ok(current
            .into_iter()
            .map(|analysis| (analysis.series, analysis.changes))
            .collect())
    }

    /// Gives the changes of one series, as [`Self::changes_of`] does.
    pub async fn changes_in(&self, series: SeriesId) -> Result<Vec<PlacedChange>> {
        let mut changes = self.changes_of(&[series]).await?;
        Ok(changes.remove(&series).unwrap_or_default())
    }

    async fn bring_up_to_date(&self, series: &[SeriesId]) -> Result<Vec<Analysis>> {
        let _analysing = self.analysing.lock().await;
        // Another reader may have done the work meanwhile.
        let (mut current, outdated) = by_currency(self.store.analyses(series).await?);
        if outdated.is_empty() {
            return Ok(current);
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let fresh: Vec<Analysis> = stream::iter(outdated)
            .map(|analysis| self.analyse(analysis))
            .buffer_unordered(cores.min(MOST_THREADS))
            .try_collect()
            .await?;
        if let Err(error) = self.store.keep_analyses(&fresh).await {
            tracing::warn!("the changes of series will be worked out again: {error}");
        }
        current.extend(fresh);
        Ok(current)
    }

    /// The revision was read before the history is, so a write in between leaves this outdated.
    async fn analyse(&self, outdated: Analysis) -> Result<Analysis> {
        let history = self.store.bare_observations(outdated.series).await?;
        let better = outdated.better;
        Ok(Analysis {
            changes: compute(move || placed_changes(&history, better)).await?,
            is_current: true,
            ..outdated
        })
    }
}

/// Gives the analyses that are current, and then those that are not.
fn by_currency(analyses: Vec<Analysis>) -> (Vec<Analysis>, Vec<Analysis>) {
    analyses
        .into_iter()
        .partition(|analysis| analysis.is_current)
}
