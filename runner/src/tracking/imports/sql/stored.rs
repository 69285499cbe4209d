//! Finds imported experiments, and reads what they hold.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, MachineId};
use crate::base::moment::Moment;
use crate::experiment::plan::{Labels, Outline, Point};
use crate::report::Tally;
use crate::tracking::imports::content::Content;
use crate::tracking::imports::exclusions::ExcludedRun;
use crate::tracking::imports::experiment::content_of;

/// All that an imported experiment has but its content. It is stored, so fields may only be added.
#[derive(Clone, Debug, Serialize, Deserialize, FromRow)]
pub struct Address {
    pub uid: String,
    pub at: Moment,
    pub track: String,
    pub machine_label: String,
}

#[derive(FromRow)]
pub struct StoredExperiment {
    pub id: ExperimentId,
    #[sqlx(flatten)]
    pub address: Address,
    pub machine: MachineId,
    pub points: u32,
    /// Whether it came from another tool's file, here or in the data folder of an archive.
    pub is_from_other_tool: bool,
    #[sqlx(json)]
    pub kernels: Vec<String>,
}

/// Fetches the experiments of a track that have one of these dates.
pub async fn at_dates(
    connection: &mut SqliteConnection,
    track: &str,
    dates: &[Moment],
) -> Result<Vec<StoredExperiment>> {
    let sql = "
        SELECT id FROM experiments
        WHERE submitted_at IN (SELECT value FROM json_each(?)) AND track = ?";
    let microseconds = dates
        .iter()
        .map(|&at| jiff::Timestamp::from(at).as_microsecond());
    let ids: Vec<ExperimentId> = query_scalar(sql)
        .bind(Json(microseconds.collect_vec()))
        .bind(track)
        .fetch_all(&mut *connection)
        .await?;
    with_ids(connection, &ids).await
}

/// Fetches those of these experiments that exist. One that ran on several machines comes once for each.
pub async fn with_ids(
    connection: &mut SqliteConnection,
    ids: &[ExperimentId],
) -> Result<Vec<StoredExperiment>> {
    let sql = "
        SELECT e.id, e.uid, e.submitted_at AS at, coalesce(e.track, '') AS track,
            coalesce(l.label, '') AS machine_label, coalesce(l.machine, 0) AS machine,
            e.points, e.origin = 'import' AS is_from_other_tool, e.kernels
        FROM experiments e
        CROSS JOIN plans p ON p.experiment = e.id
        LEFT JOIN json_each(p.machines) m
        LEFT JOIN machine_labels l ON l.label = m.value
        WHERE e.id IN (SELECT value FROM json_each(?))
        ORDER BY e.id";
    Ok(query_as(sql).bind(Json(ids)).fetch_all(connection).await?)
}

#[derive(FromRow)]
struct OutlineRow {
    id: ExperimentId,
    #[sqlx(json)]
    labels: Labels,
    #[sqlx(json)]
    outline: Outline,
    /// Each point's definition and tally. As one text, they cost one row and not thousands.
    #[sqlx(json)]
    points: Vec<(Point, Tally)>,
}

/// Reads what these experiments hold.
pub async fn contents(
    connection: &mut SqliteConnection,
    ids: &[ExperimentId],
) -> Result<HashMap<ExperimentId, Content>> {
    let sql = "
        SELECT e.id, e.labels, p.outline,
            (
                SELECT concat('[', group_concat('[' || definition || ',' || tally || ']'), ']')
                FROM points WHERE experiment = e.id
            ) AS points
        FROM experiments e CROSS JOIN plans p ON p.experiment = e.id
        WHERE e.id IN (SELECT value FROM json_each(?))";
    let rows: Vec<OutlineRow> = query_as(sql).bind(Json(ids)).fetch_all(connection).await?;
    let content = |row: OutlineRow| (row.id, content_of(row.labels, &row.outline, row.points));
    Ok(rows.into_iter().map(content).collect())
}

/// Fetches the runs of these experiments that are left out of their histories.
pub async fn excluded_runs(
    connection: &mut SqliteConnection,
    ids: &[ExperimentId],
) -> Result<Vec<ExcludedRun>> {
    let sql = "
        SELECT o.experiment, s.machine, o.at, p.definition AS point, s.metric, s.unit,
            e.labels, o.excluded AS reason
        FROM observations o
        CROSS JOIN experiments e ON e.id = o.experiment
        CROSS JOIN series s ON s.id = o.series
        CROSS JOIN points p ON p.key = s.point AND p.experiment = o.experiment
        WHERE o.excluded IS NOT NULL AND o.experiment IN (SELECT value FROM json_each(?))";
    Ok(query_as(sql).bind(Json(ids)).fetch_all(connection).await?)
}

pub async fn date_of_uid(connection: &mut SqliteConnection, uid: &str) -> Result<Option<Moment>> {
    let sql = "SELECT submitted_at FROM experiments WHERE uid = ?";
    Ok(query_scalar(sql)
        .bind(uid)
        .fetch_optional(connection)
        .await?)
}

#[derive(Clone, FromRow)]
pub struct LabelledMachine {
    pub id: MachineId,
    pub name: String,
    pub label: String,
}

pub async fn machine_of_label(
    connection: &mut SqliteConnection,
    label: &str,
) -> Result<LabelledMachine> {
    let sql = "
        SELECT m.id, m.name, l.label
        FROM machine_labels l JOIN machines m ON m.id = l.machine
        WHERE l.label = ?";
    Ok(query_as(sql).bind(label).fetch_one(connection).await?)
}
