//! Runs the points of a provisional alert again.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use sqlx::FromRow;

use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId};
use crate::base::moment::Moment;
use crate::experiment::plan::Launches;
use crate::queue::Origin;
use crate::queue::decision::{Inquiry, Next, decide};
use crate::stats::median;
use crate::tracking::Tracking;
use crate::tracking::detect::MOST_RERUNS;
use crate::tracking::series::Observation;

/// Re-runs are this share of a series' usual interval apart: an hour for a nightly one.
const SPACING_SHARE: f64 = 1.0 / 24.0;
const SHORTEST_SPACING: f64 = 1.0;
const LONGEST_SPACING: f64 = 3600.0;

/// An experiment that was queued to confirm an alert.
#[derive(FromRow)]
pub struct Rerun {
    pub id: ExperimentId,
    /// The experiment that it repeats, unless that has been deleted.
    pub parent: Option<ExperimentId>,
    pub has_ended: bool,
}

/// The points that need another value, by the experiment that is to be repeated for them.
#[derive(Default)]
pub struct WantedReruns(BTreeMap<ExperimentId, WantedRerun>);

struct WantedRerun {
    point_keys: HashSet<String>,
    /// The usual number of seconds between the observations of its first series.
    usual_interval: f64,
}

impl WantedReruns {
    pub fn add(&mut self, parent: ExperimentId, point_key: String, history: &[Observation]) {
        let wanted = self.0.entry(parent).or_insert_with(|| WantedRerun {
            point_keys: HashSet::new(),
            usual_interval: usual_interval(history),
        });
        wanted.point_keys.insert(point_key);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn usual_interval(history: &[Observation]) -> f64 {
    let intervals: Vec<f64> = history
        .iter()
        .tuple_windows()
        .map(|(earlier, later)| later.at.seconds_since(earlier.at))
        .collect();
    median(&intervals).unwrap_or(0.0)
}

impl Tracking {
    /// Cancels the re-runs of an alert that are no longer wanted, and queues those that are.
    pub(super) async fn adjust_reruns(
        &self,
        alert: AlertId,
        reruns: &[Rerun],
        wanted: &WantedReruns,
    ) -> Result<()> {
        for rerun in reruns {
            let is_wanted = rerun
                .parent
                .is_some_and(|parent| wanted.0.contains_key(&parent));
            if !rerun.has_ended && !is_wanted {
                self.queue.store.request_cancel(rerun.id).await?;
                self.queue.adopt(rerun.id);
            }
        }
        for (&parent, wanted) in &wanted.0 {
            let so_far = reruns
                .iter()
                .filter(|rerun| rerun.parent == Some(parent))
                .collect_vec();
            if so_far.iter().all(|rerun| rerun.has_ended) {
                let reruns_left = MOST_RERUNS.saturating_sub(so_far.len());
                match self.queue_rerun(alert, parent, wanted, reruns_left).await {
                    Err(refusal @ (Error::Invalid(_) | Error::Conflict(_))) => {
                        tracing::warn!("alert {alert} is left to later observations: {refusal}");
                    }
                    other => other?,
                }
            }
        }
        Ok(())
    }

    /// Queues the next re-run of `parent`, unless the decision is that there have been enough.
    async fn queue_rerun(
        &self,
        alert: AlertId,
        parent: ExperimentId,
        wanted: &WantedRerun,
        reruns_left: usize,
    ) -> Result<()> {
        let outline = self.queue.store.outline(parent).await?;
        let inquiry = Inquiry::Confirmation {
            unsettled: wanted.point_keys.iter().map(String::as_str).collect(),
            reruns_left,
        };
        let Next::Rounds { points, count } = decide(&outline, inquiry) else {
            return Ok(());
        };
        let keys: HashSet<&str> = points.into_iter().collect();
        let is_wanted = |key: &String| keys.contains(key.as_str());
        let mut rerun = self.queue.repeat(parent, is_wanted).await?;
        let usual_spacing =
            (wanted.usual_interval * SPACING_SHARE).clamp(SHORTEST_SPACING, LONGEST_SPACING);
        let configured_spacing = self.queue.settings.last_valid().tracking.confirm_every;

        rerun.name = format!("confirming alert {alert}");
        rerun.origin = Origin::Confirmation;
        rerun.alert = Some(alert);
        rerun.track = None;
        rerun.not_before = Moment::now().plus(configured_spacing.unwrap_or(usual_spacing));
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
}
