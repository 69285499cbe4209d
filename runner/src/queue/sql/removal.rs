//! Deletes experiments, or only their bulk.

use std::collections::HashSet;

use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::moment::Moment;
use crate::queue::Pruned;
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

    pub async fn ended_before(&self, time: Moment) -> Result<Vec<ExperimentId>> {
        let ids = query_scalar("SELECT id FROM experiments WHERE finished_at < ?")
            .bind(time)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(ids)
    }

    /// Counts the launches that still have a log, files or samples, in experiments that ended before a time.
    pub async fn prunable(&self, before: Moment) -> Result<Pruned> {
        let sql = "
            SELECT count(*), count(DISTINCT l.experiment)
            FROM experiments e JOIN launches l ON l.experiment = e.id
            WHERE e.finished_at < ? AND (
                EXISTS (SELECT 1 FROM logs WHERE launch = l.id)
                OR EXISTS (SELECT 1 FROM kept_files WHERE launch = l.id)
                OR EXISTS (SELECT 1 FROM readings WHERE launch = l.id AND samples <> '[]')
            )";
        let (launches, experiments) = query_as(sql)
            .bind(before)
            .fetch_one(&self.database.readers)
            .await?;
        Ok(Pruned {
            launches,
            experiments,
            before: Some(before),
        })
    }

    pub async fn launch_ids(&self, experiment: ExperimentId) -> Result<Vec<LaunchId>> {
        let ids = query_scalar("SELECT id FROM launches WHERE experiment = ? ORDER BY id")
            .bind(experiment)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(ids)
    }

    /// Deletes launches with their results. Their points' tallies stay as they are.
    pub async fn delete_launches(&self, launches: &[LaunchId]) -> Result<()> {
        query("DELETE FROM launches WHERE id IN (SELECT value FROM json_each(?))")
            .bind(Json(launches))
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Drops the logs, kept files and samples of launches, and counts those that had any.
    pub async fn prune(&self, launches: &[LaunchId]) -> Result<u64> {
        let drop_logs = "
            DELETE FROM logs
            WHERE launch IN (SELECT value FROM json_each(?))
            RETURNING launch";
        let drop_files = "
            DELETE FROM kept_files
            WHERE launch IN (SELECT value FROM json_each(?))
            RETURNING launch";
        let drop_samples = "
            UPDATE readings SET samples = '[]'
            WHERE samples <> '[]' AND launch IN (SELECT j.value FROM json_each(?) j)
            RETURNING launch";
        let mut tx = self.database.write().await?;
        let mut pruned = HashSet::<LaunchId>::new();
        for sql in [drop_logs, drop_files, drop_samples] {
            let changed: Vec<LaunchId> = query_scalar(sql)
                .bind(Json(launches))
                .fetch_all(&mut *tx)
                .await?;
            pruned.extend(changed);
        }
        tx.commit().await?;
        Ok(pruned.len() as u64)
    }
}
