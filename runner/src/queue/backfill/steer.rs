//! Pauses or cancels a whole backfill, by way of any of its experiments.

use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::queue::{Experiment, Queue};

impl Queue {
    pub async fn pause_backfill(&self, id: ExperimentId) -> Result<Experiment> {
        for member in self.rest_of_backfill(id).await? {
            match self.set_paused(member, true).await {
                // It has ended meanwhile.
                Ok(_) | Err(Error::Conflict(_)) => {}
                Err(error) => return Err(error),
            }
        }
        self.experiment(id).await
    }

    /// Cancels what has not ended. What has been measured stays.
    pub async fn cancel_backfill(&self, id: ExperimentId) -> Result<Experiment> {
        for member in self.rest_of_backfill(id).await? {
            self.cancel(member).await?;
        }
        self.announce(Changed::Tracking);
        self.experiment(id).await
    }

    /// Lists what has not ended. The one that is running comes last, so that none takes its place.
    pub async fn rest_of_backfill(&self, id: ExperimentId) -> Result<Vec<ExperimentId>> {
        self.store.experiment(id).await?;
        self.store.rest_of_backfill(id).await?.ok_or_else(|| {
            Error::Conflict(format!(
                "experiment {id} is no part of a backfill: pause or cancel it by itself"
            ))
        })
    }
}
