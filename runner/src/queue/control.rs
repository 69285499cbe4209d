//! Changing an experiment's course, and removing what it left.

use super::{Experiment, Pruned, Queue, Until};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;

impl Queue {
    /// Cancels an experiment, and answers once its processes have gone.
    ///
    /// One that has ended stays as it is.
    pub async fn cancel(&self, id: ExperimentId) -> Result<Experiment> {
        self.store.request_cancel(id).await?;
        self.adopt(id);
        self.wait(id, Until::End).await
    }

    /// Pauses an experiment after the launch under way, or lets it go on.
    pub async fn set_paused(&self, id: ExperimentId, paused: bool) -> Result<Experiment> {
        if paused {
            self.store.pause(id).await?;
        } else {
            self.store.resume(id).await?;
            self.run_if_asked(id);
        }
        self.requeued(id);
        self.experiment(id).await
    }

    pub async fn set_priority(&self, id: ExperimentId, priority: i32) -> Result<Experiment> {
        self.store.set_priority(id, priority).await?;
        self.requeued(id);
        self.experiment(id).await
    }

    /// Removes an experiment that has ended, with its launches and its part in series and alerts.
    pub async fn delete(&self, id: ExperimentId) -> Result<()> {
        self.ensure_ended(id).await?;
        self.store.delete(id).await?;
        tracing::info!(experiment = %id, "an experiment was deleted");
        self.announce(Changed::Experiment(id));
        self.announce(Changed::Tracking);
        Ok(())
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

    /// Drops the logs and samples of experiments that ended longer ago than a duration such as `90d`.
    pub async fn prune(&self, older_than: &str) -> Result<Pruned> {
        let seconds = ranksweep_protocol::parse_duration(older_than)
            .ok_or_else(|| Error::invalid("`older_than` must be a duration such as 90d"))?;
        let launches = self.store.prune(Moment::now().plus(-seconds)).await?;
        Ok(Pruned { launches })
    }
}
