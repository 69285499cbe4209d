//! Deleting and pruning, which must also work on the full disk that they are to clear.

use super::age::cut_off;
use super::{Pruned, Queue};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::database::reserve::Loan;

/// So few that one commit fits in the reserve, and that a running sweep never waits long for it.
const LAUNCHES_AT_ONCE: usize = 100;

impl Queue {
    /// Removes an experiment that has ended, with its launches and its part in series and alerts.
    pub async fn delete(&self, id: ExperimentId) -> Result<()> {
        self.ensure_ended(id).await?;
        self.discard_kept_folders(id).await?;
        let loan = self.folder.reserve.lend();
        match self.store.delete(id).await {
            Err(Error::DiskFull) => self.delete_in_steps(id).await?,
            deleted => deleted?,
        }
        tracing::info!(experiment = %id, "an experiment was deleted");
        self.give_space_back(&loan).await;
        self.announce(Changed::Experiment(id));
        self.announce(Changed::Tracking);
        Ok(())
    }

    /// Deletes an experiment that is too large for one commit in the space that is left.
    async fn delete_in_steps(&self, id: ExperimentId) -> Result<()> {
        tracing::info!(experiment = %id, "deleting in steps, as the disk is full");
        let database = &self.store.database;
        for launches in self.store.launch_ids(id).await?.chunks(LAUNCHES_AT_ONCE) {
            database.checkpoint().await?;
            self.store.delete_launches(launches).await?;
        }
        database.checkpoint().await?;
        self.store.delete(id).await
    }

    /// Drops the logs and samples of experiments that ended longer ago than a duration such as `90d`.
    pub async fn prune(&self, older_than: &str) -> Result<Pruned> {
        let before = cut_off(older_than, Moment::now())?;
        let loan = self.folder.reserve.lend();
        let mut pruned = Pruned {
            launches: 0,
            experiments: 0,
            before: Some(before),
        };
        for id in self.store.ended_before(before).await? {
            self.discard_kept_folders(id).await?;
            let launches_so_far = pruned.launches;
            for launches in self.store.launch_ids(id).await?.chunks(LAUNCHES_AT_ONCE) {
                pruned.launches += self.store.prune(launches).await?;
                if loan.disk_was_full() {
                    self.store.database.checkpoint().await?;
                }
            }
            pruned.experiments += u64::from(pruned.launches > launches_so_far);
        }
        tracing::info!("pruned {}", pruned.describe());
        self.give_space_back(&loan).await;
        Ok(pruned)
    }

    /// Counts what [`Self::prune`] would drop.
    pub async fn prunable(&self, older_than: &str) -> Result<Pruned> {
        let before = cut_off(older_than, Moment::now())?;
        self.store.prunable(before).await
    }

    /// Removes the folders that are kept of an experiment's failed launches.
    async fn discard_kept_folders(&self, id: ExperimentId) -> Result<()> {
        if let Some(definitions) = self.store.definitions(id).await? {
            let uid = self.store.uid(id).await?;
            self.launchers
                .discard_kept_folders(&definitions, &uid)
                .await;
        }
        Ok(())
    }

    /// Shrinks the database if the disk is full. Otherwise it keeps its free pages for new results.
    async fn give_space_back(&self, loan: &Loan) {
        if loan.disk_was_full()
            && let Err(error) = self.store.database.shrink().await
        {
            tracing::warn!("the database keeps the space that was freed in it: {error}");
        }
    }
}
