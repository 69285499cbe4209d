//! Fetches the rows that reports are made from, and stores ceilings.

use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as};

use super::ceilings::MeasuredCeiling;
use super::results::{PointRow, StoredResults};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;

/// Taken one by one, each row would wake the connection's thread to fill its place.
const ROWS_AT_ONCE: usize = 64;

/// Fetches an experiment's measurements. Call it in a transaction, so that the rows agree.
pub async fn stored_results(
    connection: &mut SqliteConnection,
    id: ExperimentId,
) -> Result<StoredResults> {
    let experiment = query_as(
        "SELECT id, name, labels, state, submitted_at, outline
         FROM experiments JOIN plans ON experiment = id
         WHERE id = ?",
    )
    .bind(id)
    .fetch_optional(&mut *connection)
    .await?
    .ok_or_else(|| Error::missing("experiment", id))?;

    let provenances = query_as(
        "SELECT id, entries
         FROM provenances
         WHERE id IN (SELECT provenance FROM points WHERE experiment = ?)
         ORDER BY id",
    )
    .bind(id)
    .fetch_all(&mut *connection)
    .await?;

    let points = query(
        "SELECT definition, tally, machines.name AS machine_name, planned, provenance
         FROM points
         JOIN machine_labels ON machine_labels.label = points.machine
         JOIN machines ON machines.id = machine_labels.machine
         WHERE experiment = ?
         ORDER BY points.id",
    )
    .bind(id)
    .fetch(connection)
    .ready_chunks(ROWS_AT_ONCE)
    .flat_map(stream::iter)
    .map(|row| PointRow::from_row(&row?))
    .try_collect()
    .await?;

    Ok(StoredResults {
        experiment,
        provenances,
        points,
    })
}

/// The latest values of one series.
#[derive(FromRow)]
pub struct RecentValues {
    /// The key of the series' point.
    pub point: String,
    pub metric: String,
    /// The newest first.
    #[sqlx(json)]
    pub values: Vec<f64>,
}

/// Fetches up to 30 values of each series that an experiment added to, ending with its own.
///
/// With no `metrics`, it takes the series of the primary ones.
pub async fn values_up_to(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    metrics: &[String],
) -> Result<Vec<RecentValues>> {
    let rows = query_as(
        "SELECT point, metric, (
             SELECT json_group_array(value) FROM (
                 SELECT value FROM observations
                 WHERE series = series.id AND at <= latest.at AND value > 0 AND excluded IS NULL
                 ORDER BY at DESC LIMIT 30)
         ) AS 'values'
         FROM observations AS latest CROSS JOIN series ON series.id = latest.series
         WHERE latest.experiment = ?1
           AND iif(?2 = '[]', is_primary, metric IN (SELECT value FROM json_each(?2)))",
    )
    .bind(experiment)
    .bind(Json(metrics))
    .fetch_all(connection)
    .await?;
    Ok(rows)
}

pub async fn put_ceiling(tx: &mut SqliteConnection, ceiling: &MeasuredCeiling) -> Result<()> {
    query(
        "INSERT OR REPLACE INTO ceilings (machine, name, hosts, ranks, value, experiment, point)
         SELECT machine, ?, ?, ?, ?, experiment, key
         FROM points
         WHERE experiment = ? AND key = ?",
    )
    .bind(&ceiling.name)
    .bind(ceiling.hosts)
    .bind(ceiling.ranks)
    .bind(ceiling.value)
    .bind(ceiling.experiment)
    .bind(&ceiling.point)
    .execute(tx)
    .await?;
    Ok(())
}

pub async fn ceilings(connection: &mut SqliteConnection) -> Result<Vec<MeasuredCeiling>> {
    let rows = query_as(
        "SELECT machines.name AS machine, ceilings.name, hosts, ranks, value, experiment, point
         FROM ceilings
         JOIN machine_labels ON machine_labels.label = ceilings.machine
         JOIN machines ON machines.id = machine_labels.machine",
    )
    .fetch_all(connection)
    .await?;
    Ok(rows)
}
