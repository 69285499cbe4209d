//! Runs the points of provisional alerts again.

use std::collections::HashSet;

use itertools::Itertools;

use super::sql::reruns::{Rerun, WantedRerun};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::experiment::plan::Launches;
use crate::queue::decision::{Inquiry, Next, decide};
use crate::queue::{Origin, Role};
use crate::stats::median;
use crate::tracking::Tracking;
use crate::tracking::detect::MOST_RERUNS;

/// Re-runs are this share of a series' usual interval apart: an hour for a nightly one.
const SPACING_SHARE: f64 = 1.0 / 24.0;
const SHORTEST_SPACING: f64 = 1.0;
const LONGEST_SPACING: f64 = 3600.0;

/// The usual interval is that of this many latest observations.
const LOOK_BACK: u32 = 100;

impl Tracking {
    /// Cancels the re-runs that are no longer wanted, and queues those that are. Only `serve` would
    /// launch them, so no other process queues any. The caller holds the `alerting` lock.
    pub(super) async fn adjust_reruns(&self, ending: Option<ExperimentId>) -> Result<()> {
        for rerun in self.store.withdraw_unwanted_reruns().await? {
            self.queue.adopt(rerun);
        }
        if self.queue.role != Role::Serve {
            return Ok(());
        }
        for wanted in self.store.wanted_reruns().await? {
            let alert = wanted.alert;
            let so_far = self.store.reruns(alert).await?;
            let is_under_way = |rerun: &Rerun| !rerun.has_ended && Some(rerun.id) != ending;
            if so_far.iter().any(is_under_way) {
                continue;
            }
            match self
                .queue_rerun(&wanted, reruns_left(&wanted, &so_far))
                .await
            {
                Err(refusal @ (Error::Invalid(_) | Error::Conflict(_) | Error::NotFound(_))) => {
                    tracing::warn!("alert {alert} is left to later observations: {refusal}");
                }
                other => other?,
            }
        }
        Ok(())
    }

    /// Queues the next re-run of an experiment, unless the decision is that there have been enough.
    async fn queue_rerun(&self, wanted: &WantedRerun, reruns_left: usize) -> Result<()> {
        let outline = self.queue.store.outline(wanted.parent).await?;
        let inquiry = Inquiry::Confirmation {
            unsettled: wanted.point_keys.iter().map(String::as_str).collect(),
            reruns_left,
        };
        let Next::Rounds { points, count } = decide(&outline, inquiry) else {
            return Ok(());
        };
        let keys: HashSet<&str> = points.into_iter().collect();
        let is_wanted = |key: &String| keys.contains(key.as_str());
        let mut rerun = self.queue.repeat(wanted.parent, is_wanted).await?;

        rerun.name = format!("confirming alert {}", wanted.alert);
        rerun.origin = Origin::Confirmation;
        rerun.alert = Some(wanted.alert);
        rerun.track = None;
        rerun.not_before = Moment::now().plus(self.spacing(wanted).await?);
        rerun.outline.launches = Launches {
            min: count,
            max: count,
            precision: None,
        };
        rerun.outline.compare = None;
        rerun.outline.require.clear();
        self.queue.enqueue(&rerun).await?;
        Ok(())
    }

    /// Gives the seconds that a re-run waits.
    async fn spacing(&self, wanted: &WantedRerun) -> Result<f64> {
        if let Some(configured) = self.queue.settings.last_valid().tracking.confirm_every {
            return Ok(configured);
        }
        let times = self.store.latest_times(wanted.series, LOOK_BACK).await?;
        let intervals = (times.into_iter().tuple_windows())
            .map(|(later, earlier): (Moment, Moment)| later.seconds_since(earlier))
            .collect_vec();
        let usual_interval = median(&intervals).unwrap_or(0.0);
        Ok((usual_interval * SPACING_SHARE).clamp(SHORTEST_SPACING, LONGEST_SPACING))
    }
}

/// Counts how often an experiment may still be run again for an alert. Whoever cancelled one of its
/// re-runs does not want the next, so the series' next run takes over.
fn reruns_left(wanted: &WantedRerun, so_far: &[Rerun]) -> usize {
    let of_parent = so_far
        .iter()
        .filter(|rerun| rerun.parent == Some(wanted.parent))
        .collect_vec();
    if of_parent.iter().any(|rerun| rerun.was_cancelled) {
        return 0;
    }
    MOST_RERUNS.saturating_sub(of_parent.len())
}
