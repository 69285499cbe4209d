//! Finds which workers an experiment has run, and takes back what a replaced one measured.

use sqlx::types::Json;
use sqlx::{FromRow, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::launch::outcome::BINARY_HASH;
use crate::queue::store::QueueStore;

/// A worker that has given an experiment a result.
#[derive(FromRow)]
pub struct UsedWorker {
    pub launcher: String,
    pub sha256: String,
}

impl QueueStore {
    pub async fn uid(&self, id: ExperimentId) -> Result<String> {
        let uid = query_scalar("SELECT uid FROM experiments WHERE id = ?").bind(id);
        Ok(uid.fetch_one(&self.database.readers).await?)
    }

    pub async fn has_open_batch(&self, id: ExperimentId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM batches WHERE experiment = ?)";
        Ok(query_scalar(sql)
            .bind(id)
            .fetch_one(&self.database.readers)
            .await?)
    }

    pub async fn used_workers(&self, id: ExperimentId) -> Result<Vec<UsedWorker>> {
        let sql = "
            SELECT DISTINCT p.definition ->> '$.setup.launcher' AS launcher, v.entries ->> ?2 AS sha256
            FROM launches l
                JOIN points p ON p.id = l.point
                JOIN provenances v ON v.id = l.provenance
            WHERE l.experiment = ?1 AND p.needs <> 'null' AND v.entries ->> ?2 IS NOT NULL";
        let workers = query_as(sql).bind(id).bind(BINARY_HASH);
        Ok(workers.fetch_all(&self.database.readers).await?)
    }

    /// Forgets a worker, queues all kernel launches of its launcher again without their results,
    /// and adds a note to the outline. What they cost stays counted. None may be running.
    pub async fn start_over(
        &self,
        id: ExperimentId,
        worker: &UsedWorker,
        note: &str,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "
            UPDATE points SET tally = '{}', provenance = NULL
            WHERE experiment = ? AND needs <> 'null' AND definition ->> '$.setup.launcher' = ?
            RETURNING id";
        let points: Vec<PointId> = query_scalar(sql)
            .bind(id)
            .bind(&worker.launcher)
            .fetch_all(&mut *tx)
            .await?;
        for sql in [
            "DELETE FROM results WHERE launch IN
                (SELECT id FROM launches WHERE point IN (SELECT value FROM json_each(?)))",
            "DELETE FROM readings WHERE launch IN
                (SELECT id FROM launches WHERE point IN (SELECT value FROM json_each(?)))",
            "DELETE FROM logs WHERE launch IN
                (SELECT id FROM launches WHERE point IN (SELECT value FROM json_each(?)))",
            "UPDATE launches
            SET state = 'queued', error = NULL, started_at = NULL, wall = NULL, provenance = NULL
            WHERE point IN (SELECT value FROM json_each(?))",
        ] {
            query(sql).bind(Json(&points)).execute(&mut *tx).await?;
        }

        let sql = "
            UPDATE experiments
            SET (passed, failed) = (
                SELECT count(*) FILTER (WHERE state = 'passed'),
                    count(*) FILTER (WHERE state = 'failed')
                FROM launches
                WHERE experiment = ?1 AND NOT is_profiled
            )
            WHERE id = ?1";
        query(sql).bind(id).execute(&mut *tx).await?;
        query("DELETE FROM binaries WHERE experiment = ? AND sha256 = ?")
            .bind(id)
            .bind(&worker.sha256)
            .execute(&mut *tx)
            .await?;
        let sql = "
            UPDATE plans SET outline = json_insert(outline, '$.notes[#]', ?2)
            WHERE experiment = ?1 AND ?2 NOT IN (SELECT value FROM json_each(outline, '$.notes'))";
        query(sql).bind(id).bind(note).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}
