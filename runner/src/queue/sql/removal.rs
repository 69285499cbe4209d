//! Deletes experiments, or only their bulk.

use std::collections::HashSet;

use sqlx::{query, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::moment::Moment;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// Deletes an experiment with its launches, and the series and alerts that had no other.
    pub async fn delete(&self, id: ExperimentId) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "
            DELETE FROM series
            WHERE id IN (SELECT series FROM observations WHERE experiment = ?1)
                AND NOT EXISTS (
                    SELECT 1 FROM observations WHERE series = series.id AND experiment <> ?1
                )";
        query(sql).bind(id).execute(&mut *tx).await?;
        query("DELETE FROM experiments WHERE id = ?")
            .bind(id)
            .execute(&mut *tx)
            .await?;
        query("DELETE FROM alerts WHERE id NOT IN (SELECT alert FROM alert_series)")
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Drops the logs and samples of experiments that ended earlier than `before`.
    ///
    /// It gives the number of launches that had any.
    pub async fn prune(&self, before: Moment) -> Result<u64> {
        let experiments: Vec<ExperimentId> =
            query_scalar("SELECT id FROM experiments WHERE finished_at < ?")
                .bind(before)
                .fetch_all(&self.database.readers)
                .await?;
        let mut launches = 0;
        // One experiment at a time, so that a running sweep never waits long.
        for experiment in experiments {
            launches += self.prune_experiment(experiment).await?;
        }
        Ok(launches)
    }

    async fn prune_experiment(&self, experiment: ExperimentId) -> Result<u64> {
        let drop_logs = "
            DELETE FROM logs
            WHERE launch IN (SELECT id FROM launches WHERE experiment = ?)
            RETURNING launch";
        let drop_samples = "
            UPDATE readings SET samples = '[]'
            WHERE samples <> '[]' AND launch IN (SELECT id FROM launches WHERE experiment = ?)
            RETURNING launch";
        let mut tx = self.database.write().await?;
        let mut pruned = HashSet::<LaunchId>::new();
        for sql in [drop_logs, drop_samples] {
            let launches: Vec<LaunchId> = query_scalar(sql)
                .bind(experiment)
                .fetch_all(&mut *tx)
                .await?;
            pruned.extend(launches);
        }
        tx.commit().await?;
        Ok(pruned.len() as u64)
    }
}
