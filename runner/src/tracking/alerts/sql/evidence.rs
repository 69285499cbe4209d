//! Stores what alerts keep with series and observations.

use std::collections::BTreeMap;

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::launch::outcome::BINARY_HASH;
use crate::tracking::series::Addition;

/// What a re-run measured for one series.
pub struct RerunValue<'a> {
    /// The key of its point.
    pub point: &'a str,
    pub metric: &'a str,
    pub binary_hash: Option<&'a str>,
    pub value: f64,
}

/// Has a series raise alerts from this addition on, unless it does so already. A run that git's
/// order puts far back does not make news of the past, since only its submission counts then.
pub async fn watch(
    tx: &mut SqliteConnection,
    addition: &Addition,
    submitted_at: Moment,
    is_level_watched: bool,
) -> Result<()> {
    let sql = "
        UPDATE analyses
        SET watched_from = min(coalesce(watched_from, ?4), ?1), is_level_watched = ?2
        WHERE series = ?3";
    query(sql)
        .bind(submitted_at)
        .bind(is_level_watched)
        .bind(addition.series)
        .bind(addition.at)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn clear_remarks(tx: &mut SqliteConnection, experiment: ExperimentId) -> Result<()> {
    query("UPDATE observations SET remarks = NULL WHERE experiment = ? AND remarks IS NOT NULL")
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn put_remarks(
    tx: &mut SqliteConnection,
    series: SeriesId,
    experiment: ExperimentId,
    remarks: &BTreeMap<String, String>,
) -> Result<()> {
    query("UPDATE observations SET remarks = ? WHERE series = ? AND experiment = ?")
        .bind(Json(remarks))
        .bind(series)
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

/// Tells whether an experiment was queued here to confirm an alert.
pub async fn is_rerun(tx: &mut SqliteConnection, experiment: ExperimentId) -> Result<bool> {
    let sql = "
        SELECT EXISTS (
            SELECT 1 FROM experiments
            WHERE id = ? AND origin = 'confirmation' AND parent IS NOT NULL
        )";
    Ok(query_scalar(sql).bind(experiment).fetch_one(tx).await?)
}

/// Adds a value to the observation that a re-run repeats, if an alert wants that point run again.
/// The other rows of its table would only get more chances of a false alarm. A re-run of another
/// binary says nothing about the observation, and is left out too.
pub async fn put_rerun_value(
    tx: &mut SqliteConnection,
    rerun: ExperimentId,
    measured: &RerunValue<'_>,
) -> Result<()> {
    let sql = "
        UPDATE observations
        SET reruns = json_set(
            coalesce(reruns, '{}'), '$.' || (SELECT uid FROM experiments WHERE id = ?1), json(?2)
        )
        WHERE experiment = (SELECT parent FROM experiments WHERE id = ?1)
            AND series IN (SELECT id FROM series WHERE point = ?3 AND metric = ?4)
            AND EXISTS (
                SELECT 1 FROM series s CROSS JOIN alert_series x ON x.series = s.id
                WHERE s.point = ?3 AND x.to_repeat IS NOT NULL
            )
            AND (SELECT entries ->> ?5 FROM provenances WHERE id = provenance) IS ?6";
    query(sql)
        .bind(rerun)
        .bind(Json(measured.value))
        .bind(measured.point)
        .bind(measured.metric)
        .bind(BINARY_HASH)
        .bind(measured.binary_hash)
        .execute(tx)
        .await?;
    Ok(())
}
