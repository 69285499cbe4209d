//! Reads series and their observations.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{FromRow, query_as, query_scalar};

use crate::base::error::{Error, Result};
use crate::base::ids::SeriesId;
use crate::base::moment::Moment;
use crate::launch::outcome::{Provenance, secrets};
use crate::tracking::series::types::{Observation, Series};
use crate::tracking::store::TrackingStore;

#[derive(FromRow)]
struct ObservedProvenanceRow {
    id: i64,
    #[sqlx(json)]
    entries: Provenance,
}

impl TrackingStore {
    pub async fn series(&self, id: SeriesId) -> Result<Series> {
        let series = self.series_with_ids(&[id]).await?.pop();
        series.ok_or_else(|| Error::missing("series", id))
    }

    /// Fetches those of these series that exist, in the order of their ids.
    pub async fn series_with_ids(&self, ids: &[SeriesId]) -> Result<Vec<Series>> {
        let sql = "
            SELECT s.id, (SELECT name FROM machines WHERE id = s.machine) AS machine,
                s.track, s.point, s.label, s.metric, s.unit, s.better, s.is_primary,
                (
                    SELECT json_group_array(value) FROM (
                        SELECT iif(excluded IS NULL, value, NULL) AS value
                        FROM observations WHERE series = s.id ORDER BY at DESC LIMIT 40
                    )
                ) AS recent,
                (
                    SELECT max(a.id) FROM alert_series x JOIN alerts a ON a.id = x.alert
                    WHERE x.series = s.id AND x.state <> 'dismissed'
                        AND a.state IN ('provisional', 'confirmed')
                ) AS alert
            FROM series s
            WHERE s.id IN (SELECT value FROM json_each(?))
            ORDER BY s.id";
        Ok(query_as(sql)
            .bind(Json(ids))
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Fetches a series' latest `most` observations from `since` on, the oldest first.
    pub async fn observations(
        &self,
        series: SeriesId,
        since: Option<Moment>,
        most: u32,
    ) -> Result<Vec<Observation>> {
        let sql = "
            SELECT o.experiment, o.at, o.value, o.low, o.high, o.failure, o.failed_check,
                o.required, o.excluded, o.provenance, e.labels, e.imported,
                nullif(e.submitted_at, o.at) AS submitted_at
            FROM observations o CROSS JOIN experiments e ON e.id = o.experiment
            WHERE o.series = ? AND o.at >= coalesce(?, -9e18)
            ORDER BY o.at DESC, o.experiment DESC
            LIMIT ?";
        let mut observations: Vec<Observation> = query_as(sql)
            .bind(series)
            .bind(since)
            .bind(most)
            .fetch_all(&self.database.readers)
            .await?;
        observations.reverse();
        Ok(observations)
    }

    /// Fetches the provenances of these observations, by their ids.
    pub async fn provenances_of(
        &self,
        observations: impl IntoIterator<Item = &Observation>,
    ) -> Result<HashMap<i64, Provenance>> {
        let ids: Vec<i64> = observations
            .into_iter()
            .filter_map(|observation| observation.provenance)
            .collect();
        let sql =
            "SELECT id, entries FROM provenances WHERE id IN (SELECT value FROM json_each(?))";
        let mut rows: Vec<ObservedProvenanceRow> = query_as(sql)
            .bind(Json(ids))
            .fetch_all(&self.database.readers)
            .await?;
        for row in &mut rows {
            secrets::hide_in_provenance(&mut row.entries, &[]);
        }
        Ok(rows.into_iter().map(|row| (row.id, row.entries)).collect())
    }

    /// Lists the tracks that have a series.
    pub async fn tracks(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT track FROM series ORDER BY track";
        Ok(query_scalar(sql).fetch_all(&self.database.readers).await?)
    }

    /// Lists the metrics that have a series.
    pub async fn metrics(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT metric FROM series ORDER BY metric";
        Ok(query_scalar(sql).fetch_all(&self.database.readers).await?)
    }

    /// Tells whether any experiment is on this track, even one that has no series yet.
    pub async fn has_experiment_on_track(&self, track: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM experiments WHERE track = ?)";
        Ok(query_scalar(sql)
            .bind(track)
            .fetch_one(&self.database.readers)
            .await?)
    }

    /// Tells whether any experiment or series has a point with this key.
    pub async fn has_point(&self, key: &str) -> Result<bool> {
        let sql = "
            SELECT EXISTS (SELECT 1 FROM points WHERE key = ?1)
                OR EXISTS (SELECT 1 FROM series WHERE point = ?1)";
        Ok(query_scalar(sql)
            .bind(key)
            .fetch_one(&self.database.readers)
            .await?)
    }
}
