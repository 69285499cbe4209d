//! Brings the alerts in line with the histories.
//!
//! Triggers mark the series and the alerts that are out of date, so a review needs no word of what
//! happened, costs three queries if nothing did, and may be cut short anywhere.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::error::RecvError;

use super::grouping::{Onset, alert_to_join};
use super::kinds::Case;
use super::reconcile::{Amendment, reconcile};
use super::sql::review::SeriesToReview;
use super::sql::{alerts, review, suspicions};
use super::suspicion::Suspicion;
use crate::base::background::compute;
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::report::Difference;
use crate::tracking::Tracking;
use crate::tracking::changes::PlacedChange;

/// So many series share one commit.
const SERIES_AT_ONCE: usize = 64;

/// How often an investigation is looked at, since nothing tells of its cancellation or its deadline.
const INVESTIGATION_POLL: Duration = Duration::from_secs(2);

/// Reviews whenever a history may have changed, until the service stops. So webhooks and re-runs
/// follow an exclusion or a deletion even if nobody looks.
pub async fn run(tracking: Arc<Tracking>) {
    let mut changes = tracking.queue.major_changes();
    let watch = async {
        loop {
            let is_investigating = tracking.alerting.lock().await.is_investigating;
            let tracking_changed = async {
                while !matches!(
                    changes.recv().await,
                    Ok(Changed::Tracking) | Err(RecvError::Lagged(_))
                ) {}
            };
            tokio::select! {
                () = tracking_changed => {}
                () = tokio::time::sleep(INVESTIGATION_POLL), if is_investigating => {}
            }
            tracking.refresh_alerts().await;
        }
    };
    tracking.queue.stopping.run_until_cancelled(watch).await;
}

impl Tracking {
    /// Reviews before alerts are read. If that fails, as on a full disk, they are read as they were.
    pub async fn refresh_alerts(&self) {
        if let Err(error) = self.review(None).await {
            tracing::warn!("alerts are not up to date: {error}");
        }
    }

    /// Reviews, and also queues the re-runs that could not be queued while no service ran.
    pub async fn resume_alerts(&self) -> Result<()> {
        self.alerting.lock().await.reruns_are_due = true;
        self.review(None).await
    }

    /// Reviews all that is out of date. The experiment that is `ending` counts as ended.
    pub(in crate::tracking) async fn review(&self, ending: Option<ExperimentId>) -> Result<()> {
        let mut alerting = self.alerting.lock().await;
        // An alert is summed up only when none of its series may be about to join it.
        loop {
            let outdated = self.store.series_to_review().await?;
            if outdated.is_empty() {
                break;
            }
            for some in outdated.chunks(SERIES_AT_ONCE) {
                self.review_series(some).await?;
            }
        }
        alerting.is_investigating = self.look_after_investigations().await?;
        while let Some(alert) = self.store.next_outdated_alert().await? {
            alerting.reruns_are_due = true;
            self.sum_up(alert).await?;
        }
        if alerting.reruns_are_due || ending.is_some() {
            self.adjust_reruns(ending).await?;
            alerting.reruns_are_due = false;
            self.queue.announce(Changed::Tracking);
        }
        Ok(())
    }

    async fn review_series(&self, outdated: &[SeriesToReview]) -> Result<()> {
        let ids: Vec<SeriesId> = outdated.iter().map(|series| series.id).collect();
        let mut changes = self.changes_of(&ids).await?;
        let mut reviewed = Vec::new();
        for series in outdated {
            let changes = changes.remove(&series.id).unwrap_or_default();
            reviewed.push((series, self.amendments(series, changes).await?));
        }
        let mut tx = self.store.database.write().await?;
        for (series, amendments) in reviewed {
            // One that was written to meanwhile is reviewed again.
            if review::mark_reviewed(&mut tx, series).await? {
                for amendment in amendments {
                    store(&mut tx, series.id, amendment).await?;
                }
            }
        }
        Ok(tx.commit().await?)
    }

    async fn amendments(
        &self,
        series: &SeriesToReview,
        changes: Vec<PlacedChange>,
    ) -> Result<Vec<Amendment>> {
        let case = Case {
            better: series.better,
            is_primary: series.is_primary,
            is_level_watched: series.is_level_watched,
            history: self.store.bare_observations(series.id).await?,
            changes,
        };
        let stored = self.store.suspicions_of_series(series.id).await?;
        let watched_from = series.watched_from;
        let mut amendments = compute(move || reconcile(&case, &stored, watched_from)).await?;
        for Amendment { stored, suspicion } in &mut amendments {
            let sides = |suspicion: &Suspicion| (suspicion.previous, suspicion.experiment);
            if stored.as_ref().map(|old| sides(&old.suspicion)) != Some(sides(suspicion)) {
                suspicion.causes = self.likely_causes(series.id, suspicion).await?;
            }
        }
        Ok(amendments)
    }

    /// Gives what differs in the labels and the provenance on the two sides of a suspicion's start.
    async fn likely_causes(
        &self,
        series: SeriesId,
        suspicion: &Suspicion,
    ) -> Result<Vec<Difference>> {
        let Some(previous) = suspicion.previous else {
            return Ok(Vec::new());
        };
        Ok(Difference::between(
            &self.store.circumstances(series, previous).await?,
            &(self.store.circumstances(series, suspicion.experiment)).await?,
        ))
    }
}

/// Stores an amendment. A new suspicion joins the alert that it belongs to, or else starts one.
async fn store(
    tx: &mut sqlx::SqliteConnection,
    series: SeriesId,
    Amendment { stored, suspicion }: Amendment,
) -> Result<()> {
    if let Some(stored) = stored {
        return suspicions::put(tx, stored.alert, series, &suspicion).await;
    }
    let onset = Onset {
        experiment: suspicion.experiment,
        at: suspicion.since,
        commit_label: review::commit_label(tx, suspicion.experiment).await?,
    };
    let nearby = alerts::nearby(tx, series, &suspicion).await?;
    let (alert, action) = match alert_to_join(&onset, &nearby) {
        Some(alert) => (alert, "widened"),
        None => (
            alerts::insert(tx, series, &suspicion, None).await?,
            "raised",
        ),
    };
    tracing::info!(
        "alert {alert} was {action}: {} in series {series}, from experiment {} on",
        suspicion.kind,
        suspicion.experiment
    );
    suspicions::put(tx, alert, series, &suspicion).await
}
