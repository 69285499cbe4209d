//! Writes a launch's outcome, and reads it back whole.

use std::collections::BTreeMap;

use ranksweep_protocol::{Check, Host, Measurement, Reading, Spread};
use sqlx::types::Json;
use sqlx::{FromRow, QueryBuilder, SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId, PointId};
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::launch::outcome::{BINARY, BINARY_HASH, Evidence, Outcome, Provenance};
use crate::queue::store::QueueStore;
use crate::report::Tally;

/// Keeps a statement far below SQLite's limit on parameters.
const READINGS_AT_ONCE: usize = 64;

/// As [`record`], but a launch fails if its binary is not the one that the experiment began with.
pub async fn record_live(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    outcome: &Outcome,
) -> Result<()> {
    if let (Some(path), Some(hash)) = (
        outcome.provenance.get(BINARY),
        outcome.provenance.get(BINARY_HASH),
    ) {
        let sql = "INSERT INTO binaries SELECT experiment, ?, ? FROM launches WHERE id = ? ON CONFLICT DO UPDATE SET path = path RETURNING sha256";
        let first: String = query_scalar(sql)
            .bind(path)
            .bind(hash)
            .bind(launch)
            .fetch_one(&mut *tx)
            .await?;
        if first != *hash {
            let failure = Some(format!(
                "{path} changed in mid-experiment: its SHA-256 began {first:.12}, and now begins {hash:.12}"
            ));
            return record(
                tx,
                launch,
                &Outcome {
                    failure,
                    evidence: None,
                    ..outcome.clone()
                },
            )
            .await;
        }
    }
    record(tx, launch, outcome).await
}

/// The result, the samples, the log, the point's tally and the experiment's counts, together.
pub async fn record(tx: &mut SqliteConnection, launch: LaunchId, outcome: &Outcome) -> Result<()> {
    // Setting `id`, even to itself, would have SQLite search every table that refers to it.
    let sql = "INSERT INTO provenances (entries) VALUES (?) ON CONFLICT DO UPDATE SET entries = entries RETURNING id";
    let provenance: Option<i64> = match outcome.provenance.is_empty() {
        true => None,
        false => Some(
            query_scalar(sql)
                .bind(Json(&outcome.provenance))
                .fetch_one(&mut *tx)
                .await?,
        ),
    };
    let (found, passed) = (&outcome.measurement, outcome.failure.is_none());
    let sql = "UPDATE launches SET state = ?, batch = NULL, error = coalesce(?, iif(retries > 0, error, NULL)), started_at = ?, wall = ?, provenance = ? WHERE id = ?
        RETURNING point, (SELECT tally FROM points WHERE id = point)";
    let row = query_as(sql)
        .bind(if passed { State::Passed } else { State::Failed })
        .bind(&outcome.failure)
        .bind(outcome.started_at);
    let (point, Json(mut tally)): (PointId, Json<Tally>) = row
        .bind(outcome.wall)
        .bind(provenance)
        .bind(launch)
        .fetch_one(&mut *tx)
        .await?;

    let readings = found
        .readings
        .iter()
        .filter(|reading| passed && reading.value.is_some());
    for some in readings.collect::<Vec<_>>().chunks(READINGS_AT_ONCE) {
        let mut sql = QueryBuilder::new("INSERT INTO readings ");
        sql.push_values(some, |mut row, reading| {
            row.push_bind(launch)
                .push_bind(&reading.name)
                .push_bind(reading.value);
            row.push_bind(reading.mean).push_bind(Json(reading.spread));
            row.push_bind(Json(&reading.samples));
        });
        sql.push(" ON CONFLICT DO NOTHING")
            .build()
            .execute(&mut *tx)
            .await?;
    }
    if !outcome.log.is_empty() || outcome.evidence.is_some() {
        query("INSERT INTO logs VALUES (?, ?, ?)")
            .bind(launch)
            .bind(Json(&outcome.evidence))
            .bind(&outcome.log)
            .execute(&mut *tx)
            .await?;
    }

    tally.add(outcome);
    // One call, since each wakes the connection's thread, and the next launch waits for it.
    // With `?N`, sqlx would take the numbers that a statement skips for parameters of its own.
    let sql = "INSERT INTO results VALUES ($1, $2, $3, $4, $5, $6);
        UPDATE points SET tally = $7, wall = coalesce($8, wall), provenance = coalesce($9, provenance) WHERE id = $10;
        UPDATE experiments SET passed = passed + $11, failed = failed + NOT $11, wall = experiments.wall + $12,
            node_seconds = node_seconds + $12 * json_array_length(definition, '$.ranks_by_host') FROM points WHERE points.id = $10 AND experiments.id = experiment";
    let row = query(sql)
        .bind(launch)
        .bind(&outcome.command)
        .bind(outcome.oversubscribed);
    let row = row
        .bind(Json(&found.hosts))
        .bind(Json(&found.checks))
        .bind(Json(&found.facts));
    let row = row
        .bind(Json(&tally))
        .bind(tally.mean_wall())
        .bind(provenance)
        .bind(point);
    Ok(row
        .bind(passed)
        .bind(outcome.wall)
        .execute(tx)
        .await
        .map(drop)?)
}

#[derive(FromRow)]
struct Stored {
    state: State,
    error: Option<String>,
    started_at: Moment,
    wall: f64,
    entries: Json<Provenance>,
    command: String,
    oversubscribed: bool,
    hosts: Json<Vec<Host>>,
    checks: Json<Vec<Check>>,
    facts: Json<BTreeMap<String, serde_json::Value>>,
    evidence: Json<Option<Evidence>>,
    text: String,
}

/// `None` for a launch that has no result.
pub async fn outcome(
    connection: &mut SqliteConnection,
    launch: LaunchId,
) -> Result<Option<Outcome>> {
    let sql = "SELECT state, error, started_at, wall, coalesce(entries, '{}') AS entries, command, oversubscribed, hosts, checks, facts,
        coalesce(evidence, 'null') AS evidence, coalesce(text, '') AS text
        FROM launches l JOIN results r ON r.launch = l.id LEFT JOIN logs ON logs.launch = l.id LEFT JOIN provenances p ON p.id = provenance WHERE l.id = ?";
    let Some(row): Option<Stored> = query_as(sql)
        .bind(launch)
        .fetch_optional(&mut *connection)
        .await?
    else {
        return Ok(None);
    };
    type ReadingRow = (
        String,
        Option<f64>,
        Option<f64>,
        Json<Option<Spread>>,
        Json<Vec<f64>>,
    );
    let readings: Vec<ReadingRow> = query_as(
        "SELECT metric, value, mean, spread, samples FROM readings WHERE launch = ? ORDER BY rowid",
    )
    .bind(launch)
    .fetch_all(connection)
    .await?;
    let readings = readings
        .into_iter()
        .map(|(name, value, mean, spread, samples)| Reading {
            name,
            value,
            mean,
            spread: spread.0,
            samples: samples.0,
        })
        .collect();
    Ok(Some(Outcome {
        failure: row.error.filter(|_| row.state == State::Failed),
        measurement: Measurement {
            hosts: row.hosts.0,
            readings,
            checks: row.checks.0,
            facts: row.facts.0,
            ..Measurement::default()
        },
        started_at: row.started_at,
        wall: row.wall,
        command: row.command,
        provenance: row.entries.0,
        oversubscribed: row.oversubscribed,
        log: row.text,
        evidence: row.evidence.0,
    }))
}

impl QueueStore {
    pub async fn outcome(&self, launch: LaunchId) -> Result<Option<Outcome>> {
        outcome(&mut *self.database.readers.acquire().await?, launch).await
    }

    /// Passes every stored outcome of an experiment through `revise`, with its kernel's name.
    pub async fn revise(
        &self,
        experiment: ExperimentId,
        outline: &impl serde::Serialize,
        revise: impl Fn(&str, &mut Outcome),
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        query("UPDATE plans SET outline = ? WHERE experiment = ?")
            .bind(Json(outline))
            .bind(experiment)
            .execute(&mut *tx)
            .await?;
        query("UPDATE points SET tally = '{}' WHERE experiment = ?")
            .bind(experiment)
            .execute(&mut *tx)
            .await?;
        query("UPDATE experiments SET passed = 0, failed = 0, wall = 0, node_seconds = 0 WHERE id = ?").bind(experiment).execute(&mut *tx).await?;
        let sql = "SELECT l.id, definition ->> 'kernel' FROM launches l JOIN points p ON p.id = point WHERE l.experiment = ? ORDER BY l.id";
        for (launch, kernel) in query_as::<_, (LaunchId, String)>(sql)
            .bind(experiment)
            .fetch_all(&mut *tx)
            .await?
        {
            let Some(mut outcome) = outcome(&mut tx, launch).await? else {
                continue;
            };
            revise(&kernel, &mut outcome);
            for sql in [
                "DELETE FROM results WHERE launch = ?",
                "DELETE FROM readings WHERE launch = ?",
                "DELETE FROM logs WHERE launch = ?",
            ] {
                query(sql).bind(launch).execute(&mut *tx).await?;
            }
            record(&mut tx, launch, &outcome).await?;
        }
        Ok(tx.commit().await?)
    }
}
