//! Drops the bulk of old experiments.

use sqlx::query_scalar;

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// Drops the logs and samples of experiments that ended earlier, and counts the launches that had any.
    pub async fn prune(&self, before: Moment) -> Result<u64> {
        let old: Vec<ExperimentId> =
            query_scalar("SELECT id FROM experiments WHERE finished_at < ?")
                .bind(before)
                .fetch_all(&self.database.readers)
                .await?;
        let mut pruned = 0;
        // One experiment at a time, so that a running sweep never waits long.
        for experiment in old {
            let (mut tx, mut launches) = (
                self.database.write().await?,
                std::collections::HashSet::<i64>::new(),
            );
            for sql in [
                "DELETE FROM logs WHERE launch IN (SELECT id FROM launches WHERE experiment = ?) RETURNING launch",
                "UPDATE readings SET samples = '[]' WHERE samples <> '[]' AND launch IN (SELECT id FROM launches WHERE experiment = ?) RETURNING launch",
            ] {
                launches.extend(
                    query_scalar::<_, i64>(sql)
                        .bind(experiment)
                        .fetch_all(&mut *tx)
                        .await?,
                );
            }
            tx.commit().await?;
            pruned += launches.len() as u64;
        }
        Ok(pruned)
    }

    pub async fn is_pruned(&self, experiment: ExperimentId) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM launches JOIN logs ON launch = id WHERE experiment = ?)";
        Ok(query_scalar(sql)
            .bind(experiment)
            .fetch_one(&self.database.readers)
            .await?)
    }
}
