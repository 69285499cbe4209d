//! Changes an experiment's place in the queue.
//!
//! Each statement names the states that it applies to, so a change that comes too late does nothing.

use sqlx::query;

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::queue::store::QueueStore;

impl QueueStore {
    pub async fn pause(&self, id: ExperimentId) -> Result<()> {
        let sql = "UPDATE experiments SET state = 'paused' WHERE id = ? AND finished_at IS NULL";
        self.update(sql, id).await
    }

    /// Takes a paused experiment back to the state that it was in.
    pub async fn resume(&self, id: ExperimentId) -> Result<()> {
        let sql = "
            UPDATE experiments
            SET state = iif(started_at IS NULL, 'queued', 'running')
            WHERE id = ? AND state = 'paused'";
        self.update(sql, id).await
    }

    /// Has an experiment that was running show as queued, until its next batch is claimed.
    pub async fn mark_queued(&self, id: ExperimentId) -> Result<()> {
        let sql = "UPDATE experiments SET state = 'queued' WHERE id = ? AND state = 'running'";
        self.update(sql, id).await
    }

    /// Has the dispatcher end an experiment, once its processes have gone.
    pub async fn request_cancel(&self, id: ExperimentId) -> Result<()> {
        let sql = "UPDATE experiments SET cancelling = 1 WHERE id = ? AND finished_at IS NULL";
        self.update(sql, id).await
    }

    pub async fn set_priority(&self, id: ExperimentId, priority: i32) -> Result<()> {
        query("UPDATE experiments SET priority = ? WHERE id = ?")
            .bind(priority)
            .bind(id)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Stores why its launcher runs nothing of an experiment. `None` ends the wait.
    pub async fn set_waiting(&self, id: ExperimentId, reason: Option<&str>) -> Result<()> {
        query("UPDATE experiments SET waiting = ? WHERE id = ?")
            .bind(reason)
            .bind(id)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    async fn update(&self, sql: &'static str, id: ExperimentId) -> Result<()> {
        query(sql).bind(id).execute(&self.database.writer).await?;
        Ok(())
    }
}
