//! Submits recurring experiments when they are due.

use std::sync::Arc;

use super::manage::next_time;
use super::types::Scheduled;
use crate::base::background::{after_failure, rest};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::experiment::settings::Submitted;
use crate::queue::{Origin, Submitter};
use crate::tracking::Tracking;

/// Why a schedule that was due gave no experiment.
#[derive(Debug, thiserror::Error)]
enum NotSubmitted {
    #[error("it was passed over, as experiment {0} had not ended")]
    StillRunning(ExperimentId),
    #[error(transparent)]
    Refused(#[from] Error),
}

/// Submits each schedule's experiment when it is due, until the service stops.
pub async fn run(tracking: Arc<Tracking>) {
    loop {
        let pass = tracking.submit_due().await;
        let next_due = pass.unwrap_or_else(|error| after_failure("schedules are paused", &error));
        if !rest(&tracking.queue.stopping, &tracking.wake_scheduler, next_due).await {
            return;
        }
    }
}

impl Tracking {
    /// Submits one experiment for each schedule that is due, however many times it was missed.
    /// Gives the time at which the next is due.
    async fn submit_due(&self) -> Result<Option<Moment>> {
        let _scheduling = self.scheduling.lock().await;
        let mut schedules = self.store.schedules().await?;
        for scheduled in &mut schedules {
            if !scheduled.paused && scheduled.next_at <= Moment::now() {
                self.take_turn(scheduled).await;
                self.save_schedule(scheduled).await?;
            }
        }
        let active = schedules.iter().filter(|scheduled| !scheduled.paused);
        Ok(active.map(|scheduled| scheduled.next_at).min())
    }

    /// Submits a schedule's experiment or notes why not, and moves the schedule on to its next time.
    async fn take_turn(&self, scheduled: &mut Scheduled) {
        match self.submit_scheduled(scheduled).await {
            Ok(experiment) => {
                tracing::info!(
                    "schedule {:?} submitted experiment {experiment}",
                    scheduled.name
                );
                let filled_in = self.fill_in_since_last_turn(scheduled, experiment).await;
                scheduled.last_experiment = Some(experiment);
                scheduled.error = (filled_in.err())
                    .map(|error| format!("only the newest commit was submitted: {error}"));
            }
            Err(reason) => {
                tracing::warn!("schedule {:?} submitted nothing: {reason}", scheduled.name);
                scheduled.error = Some(reason.to_string());
            }
        }
        match next_time(&scheduled.cron, &scheduled.zone) {
            Ok(next_at) => scheduled.next_at = next_at,
            Err(error) => {
                tracing::warn!("schedule {:?} is paused: {error}", scheduled.name);
                scheduled.paused = true;
                scheduled.error = Some(error.to_string());
            }
        }
    }

    async fn submit_scheduled(&self, scheduled: &Scheduled) -> Result<ExperimentId, NotSubmitted> {
        if let Some(last) = scheduled.last_experiment
            && self.queue.ensure_ended(last).await.is_err()
        {
            return Err(NotSubmitted::StillRunning(last));
        }
        // The key makes it safe to be killed between submitting and moving on.
        let key = serde_json::json!(["schedule", scheduled.name, scheduled.next_at]).to_string();
        let source = Submitted::text_only(scheduled.source.clone());
        let submitter = Submitter::owner_if(scheduled.is_from_owner);
        Ok(self
            .queue
            .submit_as(submitter, source, Some(key), Origin::Schedule)
            .await?)
    }
}
