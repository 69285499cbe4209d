//! Stores series and their observations.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::experiment::plan::CommitPlace;
use crate::report::RequirementSummary;
use crate::tracking::series::identity::{Description, StoredSeries};
use crate::tracking::store::TrackingStore;

pub struct NewObservation<'a> {
    pub series: SeriesId,
    pub experiment: ExperimentId,
    pub at: Moment,
    pub commit: Option<CommitPlace>,
    /// The key of the point that was launched for it.
    pub point: &'a str,
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub failure: Option<&'a str>,
    pub failed_check: bool,
    pub required: Option<&'a RequirementSummary>,
}

/// Fetches the series of a machine and a track that have this identity, and either these
/// parameters or this point. Each half of the query has an index of its own.
pub async fn candidates(
    tx: &mut SqliteConnection,
    description: &Description,
    machine: &str,
    track: &str,
) -> Result<Vec<StoredSeries>> {
    // The plus signs keep SQLite from the wider indexes of machines and tracks.
    let sql = "
        SELECT id, track, identity, params, point, label, metric, unit, better, is_primary
        FROM series
        WHERE identity = ?1 AND params = ?2 AND track = ?5
            AND machine = (SELECT id FROM machines WHERE name = ?4)
        UNION ALL
        SELECT id, track, identity, params, point, label, metric, unit, better, is_primary
        FROM series
        WHERE point = ?3 AND identity = ?1 AND params <> ?2 AND +track = ?5
            AND +machine = (SELECT id FROM machines WHERE name = ?4)";
    Ok(query_as(sql)
        .bind(&description.identity)
        .bind(Json(&description.params))
        .bind(&description.point)
        .bind(machine)
        .bind(track)
        .fetch_all(tx)
        .await?)
}

pub async fn insert_series(
    tx: &mut SqliteConnection,
    description: &Description,
    machine: &str,
    track: &str,
) -> Result<SeriesId> {
    let sql = "
        INSERT INTO series
            (machine, track, identity, params, point, label, metric, unit, better, is_primary)
        VALUES ((SELECT id FROM machines WHERE name = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?)
        RETURNING id";
    Ok(query_scalar(sql)
        .bind(machine)
        .bind(track)
        .bind(&description.identity)
        .bind(Json(&description.params))
        .bind(&description.point)
        .bind(&description.label)
        .bind(&description.metric)
        .bind(&description.unit)
        .bind(Json(description.better))
        .bind(description.is_primary)
        .fetch_one(tx)
        .await?)
}

/// Stores the parts of a description that can change while a series goes on.
pub async fn update_series(
    tx: &mut SqliteConnection,
    id: SeriesId,
    description: &Description,
) -> Result<()> {
    let sql = "
        UPDATE series SET params = ?, point = ?, label = ?, better = ?, is_primary = ?
        WHERE id = ?";
    query(sql)
        .bind(Json(&description.params))
        .bind(&description.point)
        .bind(&description.label)
        .bind(Json(description.better))
        .bind(description.is_primary)
        .bind(id)
        .execute(tx)
        .await?;
    Ok(())
}

/// Adds an observation or corrects it. One that was excluded stays so.
pub async fn put_observation(
    tx: &mut SqliteConnection,
    observation: &NewObservation<'_>,
) -> Result<()> {
    let sql = "
        INSERT INTO observations
            (series, at, experiment, value, low, high, failure, failed_check, required,
                commit_position, committed_at, provenance)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?10, ?11, ?12,
            (SELECT provenance FROM points WHERE key = ?9 AND experiment = ?3))
        ON CONFLICT DO UPDATE
        SET value = ?4, low = ?5, high = ?6, failure = ?7, failed_check = ?8, required = ?10";
    query(sql)
        .bind(observation.series)
        .bind(observation.at)
        .bind(observation.experiment)
        .bind(observation.value)
        .bind(observation.low)
        .bind(observation.high)
        .bind(observation.failure)
        .bind(observation.failed_check)
        .bind(observation.point)
        .bind(observation.required.map(Json))
        .bind(observation.commit.and_then(|place| place.position))
        .bind(observation.commit.map(|place| place.date))
        .execute(tx)
        .await?;
    Ok(())
}

/// Deletes an experiment's observations in all series but these.
pub async fn delete_observations_outside(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    series: &[SeriesId],
) -> Result<()> {
    let sql = "
        DELETE FROM observations
        WHERE experiment = ? AND series NOT IN (SELECT value FROM json_each(?))";
    query(sql)
        .bind(experiment)
        .bind(Json(series))
        .execute(tx)
        .await?;
    Ok(())
}

impl TrackingStore {
    /// Excludes an experiment's observations for a reason, or restores them if that is `None`.
    /// It acts on one series, or on all. Gives the number of observations that it met.
    pub async fn set_exclusion(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: Option<&str>,
    ) -> Result<u64> {
        let sql = "
            UPDATE observations SET excluded = ?
            WHERE experiment = ? AND series = coalesce(?, series)";
        let outcome = query(sql)
            .bind(reason)
            .bind(experiment)
            .bind(series)
            .execute(&self.database.writer)
            .await?;
        Ok(outcome.rows_affected())
    }
}
