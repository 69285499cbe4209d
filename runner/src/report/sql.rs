//! Fetches the rows that reports are made from, and stores judgements and ceilings.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use ranksweep_protocol::KernelInfo;
use serde::Serialize;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::baseline::Overlap;
use super::ceilings::MeasuredCeiling;
use super::gate::Standing;
use super::judgement::Judgement;
use super::results::{ExperimentRow, PointRow, StoredResults};
use super::types::Gate;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, PointId};
use crate::base::moment::Moment;
use crate::experiment::plan::{Labels, Outline};
use crate::launch::outcome::Row;
use crate::launch::profile::Profiling;

/// Taken one by one, each row would wake the connection's thread to fill its place.
const ROWS_AT_ONCE: usize = 64;

/// Fetches an experiment's measurements. Call it in a transaction, so that the rows agree.
pub async fn stored_results(
    connection: &mut SqliteConnection,
    id: ExperimentId,
) -> Result<StoredResults> {
    let experiment: ExperimentRow = query_as(
        "SELECT id, name, labels, state, submitted_at, outline,
                iif(json_array_length(outline, '$.sweeps') > 1, source, NULL) AS source,
                origin IN ('rerun', 'confirmation') AS is_repeat,
                EXISTS (SELECT 1 FROM observations
                        WHERE experiment = experiments.id AND excluded IS NOT NULL) AS excluded
         FROM experiments JOIN plans ON plans.experiment = experiments.id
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

    let mut points: Vec<PointRow> = query(
        "SELECT points.id, definition, tally, machines.name AS machine_name, planned, provenance
         FROM points
         JOIN machine_labels ON machine_labels.label = points.machine
         JOIN machines ON machines.id = machine_labels.machine
         WHERE experiment = ?
         ORDER BY points.id",
    )
    .bind(id)
    .fetch(&mut *connection)
    .ready_chunks(ROWS_AT_ONCE)
    .flat_map(stream::iter)
    .map(|row| PointRow::from_row(&row?))
    .try_collect()
    .await?;

    if experiment.has_tables() {
        tally_tables(connection, id, &mut points).await?;
    }
    if experiment.is_profiled() {
        add_profiles(connection, id, &mut points).await?;
    }
    Ok(StoredResults {
        experiment,
        provenances,
        points,
    })
}

/// Adds the rows of each launch to its point, one launch at a time. `points` are in the order of
/// their ids.
async fn tally_tables(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    points: &mut [PointRow],
) -> Result<()> {
    #[derive(FromRow)]
    struct LaunchRows {
        point: PointId,
        has_passed: bool,
        #[sqlx(json)]
        content: Vec<Row>,
    }
    let sql = "
        SELECT point, has_passed, content
        FROM launch_rows
        WHERE point IN (SELECT id FROM points WHERE experiment = ?)
        ORDER BY point, launch";
    let mut launches = query_as::<_, LaunchRows>(sql)
        .bind(experiment)
        .fetch(connection);
    while let Some(launch) = launches.try_next().await? {
        if let Ok(place) = points.binary_search_by_key(&launch.point, |point| point.id) {
            points[place].table.add(launch.content, launch.has_passed);
        }
    }
    Ok(())
}

/// Gives each point what its profiled launches came to. `points` are in the order of their ids.
async fn add_profiles(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    points: &mut [PointRow],
) -> Result<()> {
    #[derive(FromRow)]
    struct ProfiledLaunch {
        point: PointId,
        failure: Option<String>,
        profile: Option<Json<Profiling>>,
    }
    let sql = "
        SELECT point, iif(state = 'failed', error, NULL) AS failure, profile
        FROM launches l JOIN results ON results.launch = l.id
        WHERE experiment = ? AND is_profiled
        ORDER BY l.id";
    let mut launches = query_as::<_, ProfiledLaunch>(sql)
        .bind(experiment)
        .fetch(connection);
    while let Some(launch) = launches.try_next().await? {
        if let Ok(place) = points.binary_search_by_key(&launch.point, |point| point.id) {
            let profiling = launch.profile.map(|Json(profiling)| profiling);
            Arc::make_mut(&mut points[place].profiles).add(profiling, launch.failure.as_deref());
        }
    }
    Ok(())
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

pub async fn exists(connection: &mut SqliteConnection, id: ExperimentId) -> Result<bool> {
    let exists = query_scalar("SELECT EXISTS (SELECT 1 FROM experiments WHERE id = ?)")
        .bind(id)
        .fetch_one(connection)
        .await?;
    Ok(exists)
}

/// Gives the kernels of an experiment, and none if there is no such experiment.
pub async fn kernels(
    connection: &mut SqliteConnection,
    id: ExperimentId,
) -> Result<Vec<KernelInfo>> {
    let outline: Option<Json<Outline>> =
        query_scalar("SELECT outline FROM plans WHERE experiment = ?")
            .bind(id)
            .fetch_optional(connection)
            .await?;
    Ok(outline.map_or_else(Vec::new, |Json(outline)| outline.kernels))
}

/// Tells whether an experiment compares or has requirements, without reading its points.
pub async fn is_judged(connection: &mut SqliteConnection, id: ExperimentId) -> Result<bool> {
    query_scalar(
        "SELECT outline ->> 'compare' IS NOT NULL OR outline ->> 'require' IS NOT NULL
         FROM plans WHERE experiment = ?",
    )
    .bind(id)
    .fetch_optional(connection)
    .await?
    .ok_or_else(|| Error::missing("experiment", id))
}

/// Fetches the name and then the labels of the machine with this label. A new label has none.
pub async fn names_of_machine(
    connection: &mut SqliteConnection,
    label: &str,
) -> Result<Vec<String>> {
    let rows: Vec<(String, String)> = query_as(
        "SELECT machines.name, alias.label
         FROM machine_labels AS given
         JOIN machines ON machines.id = given.machine
         JOIN machine_labels AS alias ON alias.machine = given.machine
         WHERE given.label = ?",
    )
    .bind(label)
    .fetch_all(connection)
    .await?;
    let names = rows.into_iter().flat_map(|(name, label)| [name, label]);
    Ok(names.collect())
}

/// A point's key, and the label of the machine that it is to run on.
#[derive(Serialize)]
pub struct PlacedKey {
    pub key: String,
    pub machine: String,
}

#[derive(FromRow)]
pub struct LabelledExperiment {
    pub id: ExperimentId,
    #[sqlx(flatten)]
    pub standing: Standing,
}

/// Fetches the newest experiments that ran to their end and have these labels, the newest first.
///
/// A run of an older commit is as old as its place in the history. Given `points`, it takes only
/// those that have at least one of them.
pub async fn labelled(
    connection: &mut SqliteConnection,
    labels: &Labels,
    points: Option<&[PlacedKey]>,
    limit: u32,
) -> Result<Vec<LabelledExperiment>> {
    // The `+` has SQLite go through one experiment's points, and not through all that have a key.
    let rows = query_as(
        "SELECT id, state,
                EXISTS (SELECT 1 FROM observations
                        WHERE experiment = newest.id AND excluded IS NOT NULL) AS excluded,
                coalesce(outline ->> 'partial', origin = 'rerun') AS partial
         FROM (
             SELECT id, state, origin, coalesce(dated_at, submitted_at) AS at
             FROM experiments
             WHERE state IN ('passed', 'failed') AND origin NOT IN ('confirmation', 'bisection', 'trial')
               AND NOT EXISTS (SELECT key, value FROM json_each(?1)
                               EXCEPT SELECT key, value FROM json_each(experiments.labels))
               AND (?2 IS NULL OR EXISTS (
                   SELECT 1 FROM points
                   WHERE experiment = experiments.id
                     AND +key IN (SELECT value ->> 'key' FROM json_each(?2))))
             ORDER BY coalesce(dated_at, submitted_at) DESC, id DESC
             LIMIT ?3
         ) AS newest
         JOIN plans ON plans.experiment = newest.id
         ORDER BY at DESC, id DESC",
    )
    .bind(Json(labels))
    .bind(points.map(Json))
    .bind(limit)
    .fetch_all(connection)
    .await?;
    Ok(rows)
}

/// Counts how many of `points` an experiment has.
pub async fn overlap(
    connection: &mut SqliteConnection,
    experiment: ExperimentId,
    points: &[PlacedKey],
) -> Result<Overlap> {
    let overlap = query_as(
        "SELECT count(*) AS anywhere,
                count(*) FILTER (WHERE measured_on.machine = planned_on.machine) AS on_same_machine
         FROM json_each(?1) AS planned
         CROSS JOIN points INDEXED BY points_by_key
             ON points.key = planned.value ->> 'key' AND points.experiment = ?2
         JOIN machine_labels AS measured_on ON measured_on.label = points.machine
         LEFT JOIN machine_labels AS planned_on ON planned_on.label = planned.value ->> 'machine'
         WHERE points.key NOT IN (
             SELECT dropped.value
             FROM plans, json_each(plans.outline, '$.search.progress.dropped') AS dropped
             WHERE plans.experiment = ?2
         )",
    )
    .bind(Json(points))
    .bind(experiment)
    .fetch_one(connection)
    .await?;
    Ok(overlap)
}

/// What an experiment was given when it ended.
#[derive(FromRow)]
pub struct GivenVerdict {
    /// The gate that lists show.
    pub gate: Option<Gate>,
    pub judgement: Option<Json<Judgement>>,
}

pub async fn given_verdict(
    connection: &mut SqliteConnection,
    id: ExperimentId,
) -> Result<GivenVerdict> {
    query_as(
        "SELECT gate, judgement
         FROM experiments LEFT JOIN judgements ON experiment = id
         WHERE id = ?",
    )
    .bind(id)
    .fetch_optional(connection)
    .await?
    .ok_or_else(|| Error::missing("experiment", id))
}

pub async fn put_judgement(
    tx: &mut SqliteConnection,
    id: ExperimentId,
    judgement: &Judgement,
) -> Result<()> {
    query("INSERT OR REPLACE INTO judgements (experiment, judgement) VALUES (?, ?)")
        .bind(id)
        .bind(Json(judgement))
        .execute(tx)
        .await?;
    Ok(())
}

/// Replaces the gate of an experiment that has ended. Any other gets its gate as it ends.
pub async fn replace_gate_if_ended(
    tx: &mut SqliteConnection,
    id: ExperimentId,
    gate: Option<Gate>,
) -> Result<()> {
    query("UPDATE experiments SET gate = ? WHERE id = ? AND finished_at IS NOT NULL")
        .bind(gate)
        .bind(id)
        .execute(tx)
        .await?;
    Ok(())
}

/// Lists the experiments whose judgement and ceilings a migration has left to be worked out.
pub async fn backlog(connection: &mut SqliteConnection) -> Result<Vec<ExperimentId>> {
    let ids = query_scalar("SELECT experiment FROM report_backlog")
        .fetch_all(connection)
        .await?;
    Ok(ids)
}

pub async fn clear_backlog(tx: &mut SqliteConnection) -> Result<()> {
    query("DELETE FROM report_backlog").execute(tx).await?;
    Ok(())
}

pub async fn delete_ceilings(tx: &mut SqliteConnection, experiment: ExperimentId) -> Result<()> {
    query("DELETE FROM ceilings WHERE experiment = ?")
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn add_ceiling(
    tx: &mut SqliteConnection,
    ceiling: &MeasuredCeiling,
    at: Moment,
) -> Result<()> {
    query(
        "INSERT INTO ceilings (machine, name, hosts, ranks, at, value, experiment, point)
         SELECT machine, ?, ?, ?, ?, ?, experiment, key
         FROM points
         WHERE experiment = ? AND key = ?",
    )
    .bind(&ceiling.name)
    .bind(ceiling.hosts)
    .bind(ceiling.ranks)
    .bind(at)
    .bind(ceiling.value)
    .bind(ceiling.experiment)
    .bind(&ceiling.point)
    .execute(tx)
    .await?;
    Ok(())
}

/// Fetches the ceilings that an experiment's report is set against, the newest first.
///
/// Of each kind, that is the highest in the newest experiment that counts: one that is tracked or
/// is the `reported` one itself, and has no excluded result.
pub async fn ceilings_for(
    connection: &mut SqliteConnection,
    reported: ExperimentId,
) -> Result<Vec<MeasuredCeiling>> {
    let rows = query_as(
        "SELECT machines.name AS machine, ceilings.name, ceilings.hosts, ceilings.ranks,
                value, experiment, point
         FROM (SELECT DISTINCT machine, name, hosts, ranks FROM ceilings) AS kind
         CROSS JOIN ceilings ON ceilings.id = (
             SELECT measured.id
             FROM ceilings AS measured
             CROSS JOIN experiments ON experiments.id = measured.experiment
             WHERE (measured.machine, measured.name, measured.hosts, measured.ranks)
                     = (kind.machine, kind.name, kind.hosts, kind.ranks)
               AND (track IS NOT NULL OR experiments.id = ?)
               AND NOT EXISTS (SELECT 1 FROM observations
                               WHERE experiment = experiments.id AND excluded IS NOT NULL)
             ORDER BY measured.at DESC, measured.experiment DESC, measured.value DESC
             LIMIT 1)
         JOIN machine_labels ON machine_labels.label = ceilings.machine
         JOIN machines ON machines.id = machine_labels.machine
         ORDER BY at DESC, ceilings.ranks",
    )
    .bind(reported)
    .fetch_all(connection)
    .await?;
    Ok(rows)
}
