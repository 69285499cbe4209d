//! The stored changes of series, and what they are worked out from.

use std::time::Duration;

use ranksweep_protocol::Better;
use serde::Serialize;
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as};

use super::observation::BareObservation;
use super::types::PlacedChange;
use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::tracking::store::TrackingStore;

/// How long a reader waits for the writer, before it leaves storing to the next reader.
const PATIENCE_WITH_WRITER: Duration = Duration::from_millis(50);

#[derive(FromRow, Serialize)]
pub struct Analysis {
    pub series: SeriesId,
    /// The revision that the series had when this was fetched.
    pub revision: i64,
    #[sqlx(json)]
    pub better: Better,
    /// Whether the `changes` are those of that revision.
    pub is_current: bool,
    #[sqlx(json)]
    pub changes: Vec<PlacedChange>,
}

impl TrackingStore {
    /// Fetches the analyses of those of these series that exist.
    pub(super) async fn analyses(&self, series: &[SeriesId]) -> Result<Vec<Analysis>> {
        let sql = "
            SELECT a.series, a.revision, s.better, a.analysed = a.revision AS is_current, a.changes
            FROM analyses a CROSS JOIN series s ON s.id = a.series
            WHERE a.series IN (SELECT value FROM json_each(?))";
        Ok(query_as(sql)
            .bind(Json(series))
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches a series' whole history, the oldest first.
    pub(in crate::tracking) async fn bare_observations(
        &self,
        series: SeriesId,
    ) -> Result<Vec<BareObservation>> {
        let sql = "
            SELECT o.experiment, o.at, e.imported AS is_imported,
                e.backfill IS NOT NULL AND EXISTS (
                    SELECT 1 FROM experiments
                    WHERE backfill = e.backfill AND finished_at IS NULL AND state <> 'paused'
                ) AS is_filling_in,
                iif(o.excluded IS NULL, o.value, NULL) AS value,
                iif(o.excluded IS NULL, o.failure, NULL) AS failure,
                iif(o.excluded IS NULL, o.required, NULL) AS required,
                iif(o.excluded IS NULL, coalesce(o.remarks, '{}'), '{}') AS remarks,
                iif(
                    o.excluded IS NULL AND o.reruns IS NOT NULL,
                    (SELECT json_group_array(rerun.value) FROM json_each(o.reruns) AS rerun),
                    '[]'
                ) AS reruns
            FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.series = ?
            ORDER BY o.at, o.experiment";
        Ok(query_as(sql)
            .bind(series)
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Stores analyses, unless the writer is busy. One whose series has moved on is left out.
    pub(super) async fn keep_analyses(&self, analyses: &[Analysis]) -> Result<()> {
        let writer = self.database.writer.acquire();
        let Ok(writer) = tokio::time::timeout(PATIENCE_WITH_WRITER, writer).await else {
            return Ok(());
        };
        let sql = "
            UPDATE analyses SET analysed = revision, changes = fresh.value -> 'changes'
            FROM json_each(?) AS fresh
            WHERE series = fresh.value ->> 'series' AND revision = fresh.value ->> 'revision'";
        query(sql)
            .bind(Json(analyses))
            .execute(&mut *writer?)
            .await?;
        Ok(())
    }
}
