//! Backups, pruning and figures about the store.

use std::path::Path;

use sqlx::{ConnectOptions, SqliteConnection, query, query_as, query_scalar};

use super::Store;
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;

/// A consistent copy, taken while others go on writing.
pub(super) async fn copy_into(connection: &mut SqliteConnection, path: &Path) -> Result<()> {
    Ok(query("VACUUM INTO ?")
        .bind(path.to_string_lossy())
        .execute(connection)
        .await
        .map(drop)?)
}

impl Store {
    /// The file must not exist, or be empty.
    pub async fn backup(&self, path: &Path) -> Result<()> {
        copy_into(&mut self.writer.connect_options().connect().await?, path).await
    }

    /// Drops the logs and samples of experiments that ended earlier, and counts the launches that had any.
    pub async fn prune(&self, before: Moment) -> Result<u64> {
        let old: Vec<ExperimentId> =
            query_scalar("SELECT id FROM experiments WHERE finished_at < ?")
                .bind(before)
                .fetch_all(&self.readers)
                .await?;
        let mut pruned = 0;
        // One experiment at a time, so that a running sweep never waits long.
        for experiment in old {
            let (mut tx, mut launches) =
                (self.write().await?, std::collections::HashSet::<i64>::new());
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
            .fetch_one(&self.readers)
            .await?)
    }

    /// How many experiments, launches and alerts are in each state: the table, the state and the count.
    pub async fn census(&self) -> Result<Vec<(String, String, i64)>> {
        let sql = "SELECT 'experiments', state, count(*) FROM experiments GROUP BY state
            UNION ALL SELECT 'alerts', state, count(*) FROM alerts GROUP BY state
            UNION ALL SELECT 'launches', 'passed', coalesce(sum(passed), 0) FROM experiments
            UNION ALL SELECT 'launches', 'failed', coalesce(sum(failed), 0) FROM experiments
            UNION ALL SELECT 'launches', 'queued', coalesce(sum(planned - passed - failed), 0) FROM experiments WHERE finished_at IS NULL
            UNION ALL SELECT 'webhook_calls', 'queued', count(*) FROM outbox";
        Ok(query_as(sql).fetch_all(&self.readers).await?)
    }
}
