//! Changing an experiment's course. All of it works on a full disk, by a loan of the reserve.

use super::turns::Wait;
use super::{Experiment, Queue, Until};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;

impl Queue {
    /// Cancels an experiment, and answers once its processes have gone.
    ///
    /// One that has ended stays as it is. It is a conflict if its end cannot be stored.
    pub async fn cancel(&self, id: ExperimentId) -> Result<Experiment> {
        let _loan = self.folder.reserve.lend();
        self.store.request_cancel(id).await?;
        tracing::info!(experiment = %id, "a cancellation was asked for");
        self.adopt(id);
        let experiment = self.wait(id, Until::End).await?;
        if let Some(Wait::Trouble(reason)) = self.wait_of(id)
            && let [work] = &self.store.work(&[id]).await?[..]
            && work.batches.is_empty()
        {
            return Err(Error::Conflict(format!(
                "experiment {id} starts no more launches, but cannot be stored as cancelled yet: \
                 {reason}"
            )));
        }
        Ok(experiment)
    }

    /// Pauses an experiment after the launch under way, or lets it go on.
    pub async fn set_paused(&self, id: ExperimentId, paused: bool) -> Result<Experiment> {
        let _loan = self.folder.reserve.lend();
        if paused {
            self.store.pause(id).await?;
            tracing::info!(experiment = %id, "a pause was asked for");
        } else {
            self.store.resume(id).await?;
            tracing::info!(experiment = %id, "a resumption was asked for");
            self.run_if_asked(id);
        }
        self.requeued(id);
        self.experiment(id).await
    }

    pub async fn set_priority(&self, id: ExperimentId, priority: i32) -> Result<Experiment> {
        let _loan = self.folder.reserve.lend();
        self.store.set_priority(id, priority).await?;
        self.requeued(id);
        self.experiment(id).await
    }

    /// Gives an experiment, or a conflict if it has not ended.
    pub async fn ensure_ended(&self, id: ExperimentId) -> Result<Experiment> {
        let experiment = self.store.experiment(id).await?;
        if !experiment.state.is_final() {
            return Err(Error::Conflict(format!(
                "experiment {id} is {}: wait for it, or cancel it first",
                experiment.state
            )));
        }
        Ok(experiment)
    }
}
