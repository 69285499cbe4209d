//! The queue: claiming launches, giving them back, and ending experiments.

use ranksweep_protocol::Needs;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::results;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId, PointId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Point, round_order};
use crate::experiment::settings::LauncherSettings;
use crate::launch::outcome::Outcome;
use crate::launch::{Batch, Order};
use crate::queue::store::QueueStore;
use crate::report::Gate;

/// An experiment that has not ended.
#[derive(FromRow)]
pub struct Work {
    pub id: ExperimentId,
    pub uid: String,
    pub state: State,
    pub priority: i32,
    pub cancelling: bool,
    pub not_before: Moment,
    /// The machines on which it has launches queued.
    #[sqlx(json)]
    pub machines: Vec<String>,
    #[sqlx(json)]
    pub batches: Vec<OpenBatch>,
}

#[derive(Clone, serde::Deserialize)]
pub struct OpenBatch {
    pub tag: String,
    pub machine: String,
    pub launcher: LauncherSettings,
}

type OrderRow = (
    LaunchId,
    u32,
    Json<Point>,
    Json<Option<Needs>>,
    f64,
    Option<f64>,
);

fn orders(rows: Vec<OrderRow>) -> Vec<Order> {
    rows.into_iter()
        .map(
            |(launch, attempt, point, needs, timeout, expected_wall)| Order {
                launch,
                attempt,
                point: point.0,
                needs: needs.0,
                timeout,
                expected_wall,
            },
        )
        .collect()
}

impl QueueStore {
    /// In the order of their turn.
    pub async fn work(&self) -> Result<Vec<Work>> {
        let sql = "SELECT e.id, uid, state, priority, cancelling, not_before,
            (SELECT json_group_array(value) FROM json_each(machines)
                WHERE EXISTS (SELECT 1 FROM launches INDEXED BY launches_queued WHERE experiment = e.id AND machine = value AND state = 'queued')) AS machines,
            (SELECT json_group_array(json_object('tag', tag, 'machine', machine, 'launcher', json(launcher))) FROM batches WHERE experiment = e.id) AS batches
            FROM experiments e JOIN plans ON experiment = e.id WHERE finished_at IS NULL ORDER BY priority DESC, e.id";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    /// The next launches of an experiment on a machine, as their next attempts.
    pub async fn queued(
        &self,
        experiment: ExperimentId,
        machine: &str,
        most: u32,
    ) -> Result<Vec<Order>> {
        let sql = "SELECT l.id, attempt + 1, definition, needs, timeout, p.wall
            FROM launches l INDEXED BY launches_queued JOIN points p ON p.id = point JOIN plans ON plans.experiment = l.experiment
            WHERE l.experiment = ? AND l.machine = ? AND state = 'queued' ORDER BY l.id LIMIT ?";
        Ok(orders(
            query_as(sql)
                .bind(experiment)
                .bind(machine)
                .bind(most)
                .fetch_all(&self.database.readers)
                .await?,
        ))
    }

    /// Those of a batch that have no result yet.
    pub async fn claimed(&self, tag: &str) -> Result<Vec<Order>> {
        let sql = "SELECT l.id, attempt, definition, needs, timeout, p.wall
            FROM launches l JOIN points p ON p.id = point JOIN plans ON plans.experiment = l.experiment WHERE batch = ? ORDER BY l.id";
        Ok(orders(
            query_as(sql)
                .bind(tag)
                .fetch_all(&self.database.readers)
                .await?,
        ))
    }

    /// Committed before anything is started.
    pub async fn claim(
        &self,
        experiment: ExperimentId,
        machine: &str,
        launcher: &LauncherSettings,
        batch: &Batch,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        let launches: Vec<LaunchId> = batch.orders.iter().map(|order| order.launch).collect();
        // One call, since each wakes the connection's thread, and launches wait for it.
        // With `?N`, sqlx would take the numbers that a statement skips for parameters of its own.
        let sql = "INSERT INTO batches VALUES ($1, $2, $3, $4);
            UPDATE launches SET state = 'running', attempt = attempt + 1, batch = $1 WHERE id IN (SELECT value FROM json_each($5));
            UPDATE experiments SET state = iif(state = 'queued', 'running', state), started_at = coalesce(started_at, $6), waiting = NULL WHERE id = $2";
        let row = query(sql)
            .bind(&batch.tag)
            .bind(experiment)
            .bind(machine)
            .bind(Json(launcher));
        row.bind(Json(launches))
            .bind(Moment::now())
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Stores a result with all that follows from it, unless that attempt has had its answer.
    /// The batch with the tag `closing` is closed in the same commit.
    pub async fn finish(
        &self,
        launch: LaunchId,
        attempt: u32,
        outcome: &Outcome,
        closing: Option<&str>,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        if retries_of(&mut tx, launch, attempt).await?.is_some() {
            results::record_live(&mut tx, launch, outcome).await?;
        }
        if let Some(tag) = closing {
            close(&mut tx, tag).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Queues a launch again, or fails it once it has had its retries.
    pub async fn interrupt(&self, launch: LaunchId, attempt: u32, reason: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        match retries_of(&mut tx, launch, attempt).await? {
            None => {}
            Some(limits::RETRIES..) => {
                let failure = format!(
                    "it was given up after {} retries: {reason}",
                    limits::RETRIES
                );
                results::record_live(&mut tx, launch, &Outcome::refused(failure, Moment::now()))
                    .await?;
            }
            Some(_) => {
                query("UPDATE launches SET state = 'queued', batch = NULL, retries = retries + 1, error = ? WHERE id = ?").bind(reason).bind(launch).execute(&mut *tx).await?;
                let sql = "UPDATE experiments SET retries = retries + 1, waiting = 'trying again: ' || ? WHERE id = (SELECT experiment FROM launches WHERE id = ?)";
                query(sql)
                    .bind(reason)
                    .bind(launch)
                    .execute(&mut *tx)
                    .await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Its launches that have no result go back in the queue.
    pub async fn close_batch(&self, tag: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        close(&mut tx, tag).await?;
        Ok(tx.commit().await?)
    }

    pub async fn set_waiting(&self, experiment: ExperimentId, reason: Option<&str>) -> Result<()> {
        Ok(query("UPDATE experiments SET waiting = ? WHERE id = ?")
            .bind(reason)
            .bind(experiment)
            .execute(&self.database.writer)
            .await
            .map(drop)?)
    }

    /// More rounds of the points with these keys.
    pub async fn extend(
        &self,
        experiment: ExperimentId,
        seed: u32,
        keys: &[&str],
        rounds: u32,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "SELECT id FROM points WHERE experiment = ? AND key IN (SELECT value FROM json_each(?)) ORDER BY id";
        let points: Vec<PointId> = query_scalar(sql)
            .bind(experiment)
            .bind(Json(keys))
            .fetch_all(&mut *tx)
            .await?;
        add_rounds(&mut tx, experiment, seed, &points, rounds).await?;
        Ok(tx.commit().await?)
    }

    /// Gives an experiment its final state. What is still queued is cancelled.
    pub async fn end(
        &self,
        experiment: ExperimentId,
        state: State,
        gate: Option<Gate>,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        end(&mut tx, experiment, state, gate, Moment::now()).await?;
        Ok(tx.commit().await?)
    }
}

pub async fn end(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    state: State,
    gate: Option<Gate>,
    at: Moment,
) -> Result<()> {
    query("UPDATE launches SET state = 'cancelled' WHERE experiment = ? AND state = 'queued'")
        .bind(experiment)
        .execute(&mut *tx)
        .await?;
    let sql = "UPDATE experiments SET state = ?, gate = ?, finished_at = coalesce(finished_at, ?), waiting = NULL WHERE id = ?";
    Ok(query(sql)
        .bind(state)
        .bind(gate)
        .bind(at)
        .bind(experiment)
        .execute(tx)
        .await
        .map(drop)?)
}

async fn close(tx: &mut SqliteConnection, tag: &str) -> Result<()> {
    let sql = "UPDATE launches SET state = 'queued', batch = NULL WHERE batch = ?1; DELETE FROM batches WHERE tag = ?1";
    Ok(query(sql).bind(tag).execute(tx).await.map(drop)?)
}

/// `None` unless this attempt is the one that is running.
async fn retries_of(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    attempt: u32,
) -> Result<Option<u32>> {
    Ok(query_scalar(
        "SELECT retries FROM launches WHERE id = ? AND attempt = ? AND state = 'running'",
    )
    .bind(launch)
    .bind(attempt)
    .fetch_optional(tx)
    .await?)
}

pub async fn add_rounds(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    seed: u32,
    points: &[PointId],
    rounds: u32,
) -> Result<()> {
    let sql = "SELECT coalesce((SELECT round + 1 FROM launches WHERE experiment = ? ORDER BY id DESC LIMIT 1), 0)";
    let first: u32 = query_scalar(sql)
        .bind(experiment)
        .fetch_one(&mut *tx)
        .await?;
    for round in first..first + rounds {
        let sql = "INSERT INTO launches (experiment, point, machine, round)
            SELECT experiment, points.id, machine, ? FROM json_each(?) shuffled CROSS JOIN points ON points.id = shuffled.value";
        query(sql)
            .bind(round)
            .bind(Json(round_order(seed, round, points)))
            .execute(&mut *tx)
            .await?;
    }
    query("UPDATE points SET planned = planned + ? WHERE id IN (SELECT value FROM json_each(?))")
        .bind(rounds)
        .bind(Json(points))
        .execute(&mut *tx)
        .await?;
    query("UPDATE experiments SET planned = planned + ? WHERE id = ?")
        .bind(rounds * points.len() as u32)
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}
