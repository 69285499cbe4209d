//! The levels of many series over time, for the heat map.

use itertools::Itertools;

use super::step::{Subject, weight};
use super::types::{Level, LevelMap, SeriesLevels};
use crate::base::error::Result;
use crate::tracking::Tracking;
use crate::tracking::changes::PlacedChange;
use crate::tracking::detect::Direction;
use crate::tracking::series::SeriesFilter;
use crate::tracking::series::standing::size;

/// A heat map with more rows than this cannot be read.
const MOST_SERIES: usize = 100;

impl Tracking {
    pub async fn level_map(&self, filter: &SeriesFilter) -> Result<LevelMap> {
        let left_out = self.series_left_out(filter.metric.as_deref()).await?;
        let mut ids = self
            .store
            .all_matching_series(&filter.or_all_metrics())
            .await?;
        ids.retain(|id| !left_out.contains(id));
        let spans = self.store.spans(&ids).await?;
        let mut changes = self.changes_of(&ids).await?;
        let total = spans.len();
        let series = spans
            .into_iter()
            .map(|span| (changes.remove(&span.name.id).unwrap_or_default(), span))
            .sorted_by(|(left, _), (right, _)| total_weight(right).total_cmp(&total_weight(left)))
            .take(MOST_SERIES)
            .map(|(changes, span)| (Subject::from(span), changes))
            .sorted_by(|(left, _), (right, _)| {
                let by_block = block_of(left).cmp(&block_of(right));
                by_block.then_with(|| left.coordinates.compare(&right.coordinates))
            })
            .map(|(subject, changes)| levels_of(subject, &changes))
            .collect();
        Ok(LevelMap { series, total })
    }
}

fn total_weight(changes: &[PlacedChange]) -> f64 {
    changes
        .iter()
        .map(|placed| weight(size(placed.change.ratio)))
        .sum()
}

/// Gives what the rows that stand together share.
fn block_of(subject: &Subject) -> [&str; 3] {
    let name = &subject.span.name;
    [&name.machine, &name.track, &name.metric]
}

fn levels_of(Subject { span, .. }: Subject, changes: &[PlacedChange]) -> SeriesLevels {
    let mut levels = vec![Level {
        from: span.first,
        slowdown: Some(1.0),
    }];
    if let Some(PlacedChange { change: first, .. }) = changes.first() {
        let is_higher_worse =
            (first.after > first.before) == (first.direction == Direction::Slower);
        let exponent = if is_higher_worse { 1 } else { -1 };
        levels.extend(changes.iter().map(|placed| {
            let has_ratio = first.before > 0.0 && placed.change.after > 0.0;
            Level {
                from: placed.at,
                slowdown: has_ratio.then(|| (placed.change.after / first.before).powi(exponent)),
            }
        }));
    }
    SeriesLevels {
        id: span.name.id,
        machine: span.name.machine,
        track: span.name.track,
        label: span.name.label,
        metric: span.name.metric,
        levels,
        until: span.last,
    }
}
