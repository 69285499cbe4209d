//! Writes a launch's outcome, and reads it back whole.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{Check, Host, Measurement, Reading, Spread};
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::kept_files;
use super::rows::{self, TablePoint};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId, PointId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::Setup;
use crate::launch::outcome::{BINARY, BINARY_HASH, Evidence, Outcome, Provenance, secrets};
use crate::launch::profile::Profiling;
use crate::queue::store::QueueStore;
use crate::report::Tally;

/// Stores the outcome of a launch that has just run, as [`record`] does.
///
/// The launch fails if it does not fit what its experiment has measured so far. One that fails
/// before any row is known fails the rows that its point last printed, so that their histories tell
/// of it.
pub async fn record_live(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
) -> Result<()> {
    let mut outcome = Cow::Borrowed(outcome);
    if let Some(failure) = misfit(tx, launch, &outcome).await? {
        let failed = outcome.to_mut();
        failed.failure = Some(failure);
        failed.rows.clear();
        // Without its evidence, no `reread` can turn it into a pass.
        failed.evidence = None;
    }
    if outcome.failure.is_some() && outcome.rows.is_empty() {
        let point = TablePoint::of(tx, launch).await?;
        outcome.to_mut().rows = point.earlier_rows(tx).await?;
    }
    if !outcome.kept_files.is_empty() {
        kept_files::insert(tx, launch, &outcome.kept_files).await?;
        let notes = kept_files::notes(tx, launch).await?;
        if !notes.is_empty() {
            outcome.to_mut().notes.extend(notes);
        }
    }
    record(tx, launch, &outcome).await
}

/// Says why a launch cannot count: its binary is not the one that the experiment began with, or its
/// rows take the experiment past their limit.
async fn misfit(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
) -> Result<Option<String>> {
    let provenance = &outcome.provenance;
    if let Some((path, hash)) = provenance.get(BINARY).zip(provenance.get(BINARY_HASH)) {
        let first_hash = first_hash_of(tx, launch, path, hash).await?;
        if first_hash != *hash {
            return Ok(Some(format!(
                "{path} changed in mid-experiment: \
                 its SHA-256 began {first_hash:.12}, and now begins {hash:.12}"
            )));
        }
    }
    if outcome.rows.is_empty() {
        return Ok(None);
    }
    let point = TablePoint::of(tx, launch).await?;
    let limit = limits::ROWS_PER_EXPERIMENT;
    Ok((point.rows_with(tx, &outcome.rows).await? > limit).then(|| {
        format!(
            "its rows take the experiment past the limit of {limit} rows: split the experiment, \
             or take out of `keys` what differs from launch to launch"
        )
    }))
}

/// Gives the hash that a binary had when the launch's experiment first ran it, which may be now.
async fn first_hash_of(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    path: &str,
    hash: &str,
) -> Result<String> {
    // The update changes nothing, but has a row that is there already returned.
    let sql = "
        INSERT INTO binaries (experiment, path, sha256)
        SELECT experiment, ?, ? FROM launches WHERE id = ?
        ON CONFLICT DO UPDATE SET path = path
        RETURNING sha256";
    let first_hash = query_scalar(sql)
        .bind(path)
        .bind(hash)
        .bind(launch)
        .fetch_one(tx)
        .await?;
    Ok(first_hash)
}

/// Stores a launch's result, readings, rows and log, and counts it for its point and its experiment.
///
/// A profiled launch gives no sample, and counts only for what it has cost.
pub async fn record(tx: &mut SqliteConnection, launch: LaunchId, outcome: &Outcome) -> Result<()> {
    let provenance = provenance_id(tx, &outcome.provenance).await?;
    let point = end_launch(tx, launch, outcome, provenance).await?;
    insert_result(tx, launch, outcome).await?;
    if !point.is_profiled && outcome.failure.is_none() {
        insert_readings(tx, launch, &outcome.measurement.readings).await?;
    }
    if !point.is_profiled && !outcome.rows.is_empty() {
        rows::insert(tx, launch, outcome).await?;
    }
    if !outcome.log.is_empty() || outcome.evidence.is_some() {
        query("INSERT INTO logs (launch, evidence, text) VALUES (?, ?, ?)")
            .bind(launch)
            .bind(Json(&outcome.evidence))
            .bind(&outcome.log)
            .execute(&mut *tx)
            .await?;
    }
    add_to_totals(tx, &point, outcome).await?;
    if point.is_profiled {
        return Ok(());
    }
    add_to_tally(tx, point, outcome, provenance).await
}

/// Finds or adds a provenance. An empty one is not stored.
async fn provenance_id(tx: &mut SqliteConnection, provenance: &Provenance) -> Result<Option<i64>> {
    if provenance.is_empty() {
        return Ok(None);
    }
    // Setting `id`, even to itself, would have SQLite search every table that refers to it.
    let sql = "
        INSERT INTO provenances (entries) VALUES (?)
        ON CONFLICT DO UPDATE SET entries = entries
        RETURNING id";
    let id = query_scalar(sql)
        .bind(Json(provenance))
        .fetch_one(tx)
        .await?;
    Ok(Some(id))
}

/// The point that a launch belongs to, before that launch is counted.
#[derive(FromRow)]
struct LaunchedPoint {
    experiment: ExperimentId,
    point: PointId,
    is_profiled: bool,
    nodes: u32,
    #[sqlx(json)]
    tally: Tally,
}

async fn end_launch(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
    provenance: Option<i64>,
) -> Result<LaunchedPoint> {
    // A launch that passes after a retry keeps the reason for that retry as its error.
    let sql = "
        UPDATE launches
        SET state = ?, batch = NULL, error = coalesce(?, iif(retries > 0, error, NULL)),
            started_at = ?, wall = ?, provenance = ?
        WHERE id = ?
        RETURNING experiment, point, is_profiled,
            (SELECT json_array_length(definition, '$.ranks_by_host') FROM points WHERE id = point)
                AS nodes,
            (SELECT tally FROM points WHERE id = point) AS tally";
    let state = match outcome.failure {
        None => State::Passed,
        Some(_) => State::Failed,
    };
    let point = query_as(sql)
        .bind(state)
        .bind(&outcome.failure)
        .bind(outcome.started_at)
        .bind(outcome.wall)
        .bind(provenance)
        .bind(launch)
        .fetch_one(tx)
        .await?;
    Ok(point)
}

async fn insert_result(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
) -> Result<()> {
    let sql = "
        INSERT INTO results (launch, command, oversubscribed, hosts, checks, facts, notes, profile)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    let measurement = &outcome.measurement;
    query(sql)
        .bind(launch)
        .bind(&outcome.command)
        .bind(outcome.oversubscribed)
        .bind(Json(&measurement.hosts))
        .bind(Json(&measurement.checks))
        .bind(Json(&measurement.facts))
        .bind(Json(&outcome.notes))
        .bind(outcome.profile.as_ref().map(Json))
        .execute(tx)
        .await?;
    Ok(())
}

async fn insert_readings(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    readings: &[Reading],
) -> Result<()> {
    // Several to a statement, since each wakes the connection's thread. Spare places stay null.
    let sql = "
        INSERT INTO readings (launch, metric, value, mean, spread, samples)
        SELECT ?, column1, column2, column3, column4, column5
        FROM (VALUES (?, ?, ?, ?, ?), (?, ?, ?, ?, ?), (?, ?, ?, ?, ?), (?, ?, ?, ?, ?))
        WHERE column1 IS NOT NULL
        ON CONFLICT DO NOTHING";
    const READINGS_AT_ONCE: usize = 4;
    let measured = readings.iter().filter(|reading| reading.value.is_some());
    for readings in measured.collect_vec().chunks(READINGS_AT_ONCE) {
        let mut insert = query(sql).bind(launch);
        for reading in (0..READINGS_AT_ONCE).map(|place| readings.get(place)) {
            insert = insert
                .bind(reading.map(|reading| &reading.name))
                .bind(reading.and_then(|reading| reading.value))
                .bind(reading.and_then(|reading| reading.mean))
                .bind(reading.map(|reading| Json(reading.spread)))
                .bind(reading.map(|reading| Json(&reading.samples)));
        }
        insert.execute(&mut *tx).await?;
    }
    Ok(())
}

/// Adds an outcome to its point's tally.
async fn add_to_tally(
    tx: &mut SqliteConnection,
    mut launched: LaunchedPoint,
    outcome: &Outcome,
    provenance: Option<i64>,
) -> Result<()> {
    launched.tally.add(outcome);
    let sql = "
        UPDATE points
        SET tally = ?, wall = coalesce(?, wall), provenance = coalesce(?, provenance)
        WHERE id = ?";
    query(sql)
        .bind(Json(&launched.tally))
        .bind(launched.tally.mean_wall())
        .bind(provenance)
        .bind(launched.point)
        .execute(tx)
        .await?;
    Ok(())
}

/// Adds an outcome to its experiment's totals.
async fn add_to_totals(
    tx: &mut SqliteConnection,
    launched: &LaunchedPoint,
    outcome: &Outcome,
) -> Result<()> {
    let is_timed = !launched.is_profiled;
    let sql = "
        UPDATE experiments
        SET passed = passed + ?, failed = failed + ?,
            wall = wall + ?, node_seconds = node_seconds + ?
        WHERE id = ?";
    query(sql)
        .bind(u32::from(is_timed && outcome.failure.is_none()))
        .bind(u32::from(is_timed && outcome.failure.is_some()))
        .bind(outcome.wall)
        .bind(outcome.wall * f64::from(launched.nodes))
        .bind(launched.experiment)
        .execute(tx)
        .await?;
    Ok(())
}

#[derive(FromRow)]
struct OutcomeRow {
    state: State,
    error: Option<String>,
    started_at: Moment,
    wall: f64,
    #[sqlx(json)]
    provenance: Provenance,
    command: String,
    oversubscribed: bool,
    #[sqlx(json)]
    hosts: Vec<Host>,
    #[sqlx(json)]
    checks: Vec<Check>,
    #[sqlx(json)]
    facts: BTreeMap<String, serde_json::Value>,
    #[sqlx(json)]
    notes: Vec<String>,
    #[sqlx(json)]
    evidence: Option<Evidence>,
    log: String,
    profile: Option<Json<Profiling>>,
}

#[derive(FromRow)]
struct ReadingRow {
    metric: String,
    value: Option<f64>,
    mean: Option<f64>,
    #[sqlx(json)]
    spread: Option<Spread>,
    #[sqlx(json)]
    samples: Vec<f64>,
}

/// Reads a launch's outcome as it is stored, if it has one. An earlier release's may hold secrets.
pub async fn outcome(
    connection: &mut SqliteConnection,
    launch: LaunchId,
) -> Result<Option<Outcome>> {
    let sql = "
        SELECT state, error, started_at, wall, command, oversubscribed, hosts, checks, facts, notes,
            profile, coalesce(p.entries, '{}') AS provenance,
            coalesce(logs.evidence, 'null') AS evidence,
            coalesce(logs.text, '') AS log
        FROM launches l
            JOIN results r ON r.launch = l.id
            LEFT JOIN logs ON logs.launch = l.id
            LEFT JOIN provenances p ON p.id = l.provenance
        WHERE l.id = ?";
    let row: Option<OutcomeRow> = query_as(sql)
        .bind(launch)
        .fetch_optional(&mut *connection)
        .await?;
    let Some(row) = row else {
        return Ok(None);
    };
    Ok(Some(Outcome {
        failure: row.error.filter(|_| row.state == State::Failed),
        measurement: Measurement {
            hosts: row.hosts,
            readings: readings(connection, launch).await?,
            checks: row.checks,
            facts: row.facts,
            ..Measurement::default()
        },
        rows: rows::of_launch(connection, launch).await?,
        notes: row.notes,
        started_at: row.started_at,
        wall: row.wall,
        command: row.command,
        provenance: row.provenance,
        oversubscribed: row.oversubscribed,
        log: row.log,
        evidence: row.evidence,
        kept_files: Vec::new(),
        profile: row.profile.map(|Json(profiling)| profiling),
    }))
}

async fn readings(connection: &mut SqliteConnection, launch: LaunchId) -> Result<Vec<Reading>> {
    let sql = "
        SELECT metric, value, mean, spread, samples
        FROM readings
        WHERE launch = ?
        ORDER BY rowid";
    let rows: Vec<ReadingRow> = query_as(sql).bind(launch).fetch_all(connection).await?;
    let readings = rows.into_iter().map(|row| Reading {
        name: row.metric,
        value: row.value,
        mean: row.mean,
        spread: row.spread,
        samples: row.samples,
    });
    Ok(readings.collect())
}

impl QueueStore {
    /// Reads a launch's outcome for showing or exporting, if it has one.
    pub async fn outcome(&self, launch: LaunchId) -> Result<Option<Outcome>> {
        let mut connection = self.database.readers.acquire().await?;
        let Some(mut outcome) = outcome(&mut connection, launch).await? else {
            return Ok(None);
        };
        let sql = "
            SELECT definition -> 'setup'
            FROM launches l JOIN points p ON p.id = l.point
            WHERE l.id = ?";
        let setup: Option<Json<Setup>> = query_scalar(sql)
            .bind(launch)
            .fetch_optional(&mut *connection)
            .await?;
        secrets::hide_in_outcome(&mut outcome, &setup.unwrap_or_default());
        Ok(Some(outcome))
    }
}
