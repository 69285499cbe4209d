//! Puts experiments in the queue.

use super::{NewExperiment, Origin, Queue, Submitter};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::experiment::settings::Submitted;

const SCHEDULE_NOTE: &str =
    "`schedule` has no effect, since this was submitted once: use `ranksweep schedule add`.";

impl Queue {
    /// Queues the experiment that a text describes.
    ///
    /// An idempotency key that was used before gives the experiment that it made, and queues nothing.
    pub async fn submit(
        &self,
        submitted: Submitted,
        idempotency_key: Option<String>,
        origin: Origin,
    ) -> Result<ExperimentId> {
        let submitter = Submitter::owner_if(submitted.file.is_some());
        self.submit_as(submitter, submitted, idempotency_key, origin)
            .await
    }

    /// As [`Self::submit`], for a text that `submitter` gave earlier.
    pub async fn submit_as(
        &self,
        submitter: Submitter,
        submitted: Submitted,
        idempotency_key: Option<String>,
        origin: Origin,
    ) -> Result<ExperimentId> {
        let mut resolved = self.resolve_programs(submitted).await?;
        resolved.submitter = submitter;
        let key = idempotency_key.as_deref();
        let id = match self
            .store
            .by_idempotency_key(key, &resolved.stored_text)
            .await?
        {
            Some(id) => id,
            None => {
                let prepared = self.prepare_resolved(resolved).await?;
                let mut experiment = NewExperiment {
                    idempotency_key,
                    origin,
                    ..prepared.new
                };
                if prepared.schedule.is_some() && origin == Origin::User {
                    experiment.outline.notes.push(SCHEDULE_NOTE.into());
                }
                self.enqueue(&experiment).await?
            }
        };
        self.run_if_asked(id);
        Ok(id)
    }

    /// Stores an experiment with its frozen definitions and its first rounds.
    pub async fn enqueue(&self, experiment: &NewExperiment) -> Result<ExperimentId> {
        self.folder.check_room()?;
        let mut definitions = self
            .freeze(experiment.definitions.clone(), &experiment.points)
            .await?;
        let uid = &experiment.uid;
        let stored = async {
            self.pin_workers(uid, &mut definitions, &experiment.points)
                .await?;
            self.store.enqueue(experiment, &definitions).await
        };
        let id = stored
            .await
            .inspect_err(|_| self.launchers.release_workers(uid, &definitions))?;
        if experiment.idempotency_key.is_some() && self.store.uid(id).await? != *uid {
            // Another request with the same key was stored first.
            self.launchers.release_workers(uid, &definitions);
            return Ok(id);
        }
        tracing::info!(
            experiment = %id,
            name = ?experiment.name,
            origin = ?experiment.origin,
            points = experiment.points.len(),
            "an experiment was submitted"
        );
        self.requeued(id);
        Ok(id)
    }
}
