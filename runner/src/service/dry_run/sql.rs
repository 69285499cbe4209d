//! Finds what belongs to experiments, and what refers to them.

use sqlx::types::Json;
use sqlx::{FromRow, query_as};

use crate::base::error::Result;
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::database::Database;

/// What some experiments have added to histories.
#[derive(FromRow)]
pub struct Traces {
    pub observations: u32,
    /// How many series those are in.
    pub series: u32,
    /// The series that have no observation of another experiment.
    #[sqlx(json)]
    pub sole_series: Vec<SeriesId>,
    /// The alerts on any of the series.
    #[sqlx(json)]
    pub alerts: Vec<AlertId>,
    pub ceilings: u32,
}

/// Counts in all series, or in `only_series`.
pub async fn traces(
    database: &Database,
    experiments: &[ExperimentId],
    only_series: Option<SeriesId>,
) -> Result<Traces> {
    let sql = "
        WITH chosen AS (SELECT value AS id FROM json_each(?1)),
        observed AS (
            SELECT series FROM observations
            WHERE experiment IN (SELECT id FROM chosen) AND series = coalesce(?2, series)
        )
        SELECT (SELECT count(*) FROM observed) AS observations,
            (SELECT count(DISTINCT series) FROM observed) AS series,
            (
                SELECT json_group_array(DISTINCT series) FROM observed
                WHERE NOT EXISTS (
                    SELECT 1 FROM observations o
                    WHERE o.series = observed.series AND o.experiment NOT IN (SELECT id FROM chosen)
                )
            ) AS sole_series,
            (
                SELECT json_group_array(DISTINCT alert) FROM alert_series
                WHERE series IN (SELECT series FROM observed)
            ) AS alerts,
            (SELECT count(*) FROM ceilings WHERE experiment IN (SELECT id FROM chosen)) AS ceilings";
    Ok(query_as(sql)
        .bind(Json(experiments))
        .bind(only_series)
        .fetch_one(&database.readers)
        .await?)
}

/// An experiment that refers to one of some others.
#[derive(FromRow)]
pub struct Referrer {
    pub id: ExperimentId,
    pub has_ended: bool,
    /// Whether one of them is its baseline.
    pub is_compared: bool,
    /// Whether it runs one of them again.
    pub is_repeat: bool,
}

pub async fn referrers(database: &Database, experiments: &[ExperimentId]) -> Result<Vec<Referrer>> {
    let sql = "
        WITH chosen AS (SELECT value AS id FROM json_each(?))
        SELECT e.id, e.finished_at IS NOT NULL AS has_ended,
            coalesce(p.outline ->> '$.compare.against.experiment', 0) IN (SELECT id FROM chosen)
                AS is_compared,
            coalesce(e.parent, 0) IN (SELECT id FROM chosen) AS is_repeat
        FROM experiments e JOIN plans p ON p.experiment = e.id
        WHERE e.id NOT IN (SELECT id FROM chosen) AND (is_compared OR is_repeat)
        ORDER BY e.id";
    Ok(query_as(sql)
        .bind(Json(experiments))
        .fetch_all(&database.readers)
        .await?)
}
