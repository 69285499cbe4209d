//! What happens when an experiment's queue has run dry.

use std::collections::HashSet;

use super::{Changed, Service};
use crate::adapters::store::Work;
use crate::base::error::Result;
use crate::base::state::State;
use crate::pure::plan::more_rounds;
use crate::pure::report::{PointReport, Report};

impl Service {
    /// Adds rounds to an adaptive experiment, or else ends it. It may safely be cut short and repeated.
    pub(super) async fn conclude(&self, work: &Work) -> Result<()> {
        if work.cancelling {
            self.store.end(work.id, State::Cancelled, None).await?;
        } else {
            let mut report = self.store.measured(work.id).await?;
            let (keys, rounds) = unfinished(&report);
            if rounds > 0 {
                return self
                    .store
                    .extend(work.id, report.outline.seed.unwrap_or(0), &keys, rounds)
                    .await;
            }
            report.state = report.final_state();
            let seen = self
                .store
                .record_series(
                    &report,
                    self.store.experiment(work.id).await?.track.as_deref(),
                )
                .await?;
            let report = self.analyse(report).await?;
            self.review(&report, &seen).await?;
            self.store.end(work.id, report.state, report.gate).await?;
            if let Some(alert) = self.store.alert_of(work.id).await? {
                self.settle(alert).await?;
            }
            self.announce(Changed::Tracking);
        }
        self.announce(Changed::Experiment(work.id));
        Ok(())
    }
}

/// The points whose intervals are still too wide, with their baselines, and the rounds to add.
fn unfinished(report: &Report) -> (Vec<&str>, u32) {
    let launches = report.outline.launches;
    let has_room =
        |point: &&PointReport| point.state == State::Passed && point.launches < launches.max;
    let wanted = |point: &PointReport| {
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
