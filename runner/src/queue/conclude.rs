//! What happens when an experiment's queue has run dry.

use std::collections::HashSet;

use futures_util::future::BoxFuture;

use super::{Queue, Work};
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::experiment::plan::more_rounds;
use crate::report::{MeasuredPoint, Results};

/// Keeps the history of results. The queue calls it when an experiment ends, and may repeat a call
/// after a restart.
pub trait Historian: Send + Sync {
    /// Takes in an experiment's results, just before the experiment is marked as ended.
    fn record<'a>(&'a self, report: &'a Results) -> BoxFuture<'a, Result<()>>;

    /// Does what had to wait until the experiment was marked as ended.
    fn follow_up(&self, experiment: ExperimentId) -> BoxFuture<'_, Result<()>>;
}

impl Queue {
    /// Adds rounds to an adaptive experiment, or else ends it. It may safely be cut short and repeated.
    pub async fn conclude(&self, work: &Work, historian: &dyn Historian) -> Result<()> {
        if work.cancelling {
            self.store.end(work.id, State::Cancelled, None).await?;
        } else {
            let mut report = self.reports.results(work.id).await?;
            let (keys, rounds) = unfinished(&report);
            if rounds > 0 {
                return self
                    .store
                    .extend(work.id, report.outline.seed.unwrap_or(0), &keys, rounds)
                    .await;
            }
            report.state = report.final_state();
            let gate = self.reports.give_verdict(&report).await?;
            historian.record(&report).await?;
            self.store.end(work.id, report.state, gate).await?;
            historian.follow_up(work.id).await?;
            self.announce(Changed::Tracking);
        }
        self.announce(Changed::Experiment(work.id));
        Ok(())
    }
}

/// The points whose intervals are still too wide, with their baselines, and the rounds to add.
fn unfinished(report: &Results) -> (Vec<&str>, u32) {
    let launches = report.outline.launches;
    let has_room =
        |point: &&MeasuredPoint| point.state == State::Passed && point.launches < launches.max;
    let wanted = |point: &MeasuredPoint| {
        point
            .primary()
            .map_or(0, |metric| more_rounds(launches, &metric.values))
    };
    let wide = report
        .points
        .iter()
        .filter(has_room)
        .filter(|point| wanted(point) > 0);
    // A baseline goes on with its point, so that the two stay interleaved.
    let keys: HashSet<&String> = wide
        .clone()
        .flat_map(|point| [Some(&point.point.key), point.point.baseline.as_ref()])
        .flatten()
        .collect();
    let points = report
        .points
        .iter()
        .filter(has_room)
        .filter(|point| keys.contains(&point.point.key));
    let rounds = wide
        .map(wanted)
        .chain(points.clone().map(|point| launches.max - point.launches))
        .min();
    (
        points.map(|point| point.point.key.as_str()).collect(),
        rounds.unwrap_or(0),
    )
}
