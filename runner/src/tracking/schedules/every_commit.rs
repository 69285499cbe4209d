//! Schedules that measure every commit of a branch, and not only its tip.

use super::types::Scheduled;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::experiment::settings::Submitted;
use crate::queue::backfill::CommitRange;
use crate::queue::{COMMIT_LABEL, Origin, Submitter};
use crate::tracking::Tracking;

impl Tracking {
    /// Queues the commits between a schedule's last experiment and the one that it has just submitted.
    pub(super) async fn fill_in_since_last_turn(
        &self,
        scheduled: &Scheduled,
        latest: ExperimentId,
    ) -> Result<()> {
        let Some(last) = scheduled.last_experiment.filter(|_| scheduled.every_commit) else {
            return Ok(());
        };
        let ends = self
            .commit_of(last)
            .await?
            .zip(self.commit_of(latest).await?);
        let Some((after, up_to)) = ends.filter(|(after, up_to)| after != up_to) else {
            return Ok(());
        };
        let source = Submitted::text_only(scheduled.source.clone());
        let submitter = Submitter::owner_if(scheduled.is_from_owner);
        let range = CommitRange { after, up_to };
        self.queue
            .backfill(submitter, source, &range, Origin::Schedule)
            .await?;
        Ok(())
    }

    async fn commit_of(&self, id: ExperimentId) -> Result<Option<String>> {
        let mut experiment = self.queue.store.experiment(id).await?;
        Ok(experiment.labels.remove(COMMIT_LABEL))
    }
}
