//! Claims launches for a launcher, and takes them back with or without a result.

use ranksweep_protocol::Needs;
use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as};

use super::results;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::experiment::plan::{Outline, Point};
use crate::launch::outcome::Outcome;
use crate::launch::{Event, Order};
use crate::queue::store::QueueStore;
use crate::queue::together::profiled_wall;
use crate::queue::work::Claim;

/// The start of a statement that gives an [`OrderRow`] for the next attempt at each launch that
/// experiment `?1` has queued on machine `?2`. It is a macro because `concat!` takes no constant.
macro_rules! select_queued {
    () => {
        "SELECT l.id, attempt + 1 AS attempt, round, definition, needs, timeout, p.wall, is_profiled
        FROM launches l INDEXED BY launches_queued
            JOIN points p ON p.id = l.point
            JOIN plans ON plans.experiment = l.experiment
        WHERE l.experiment = ?1 AND l.machine = ?2 AND state = 'queued'"
    };
}

#[derive(FromRow)]
struct OrderRow {
    id: LaunchId,
    attempt: u32,
    round: u32,
    #[sqlx(json)]
    definition: Point,
    #[sqlx(json)]
    needs: Option<Needs>,
    timeout: f64,
    wall: Option<f64>,
    is_profiled: bool,
}

impl From<OrderRow> for Order {
    fn from(row: OrderRow) -> Self {
        let expected_wall = match row.wall {
            Some(wall) if row.is_profiled => Some(profiled_wall(&row.definition, wall)),
            wall => wall,
        };
        Self {
            launch: row.id,
            attempt: row.attempt,
            round: row.round,
            point: row.definition,
            needs: row.needs,
            timeout: row.timeout,
            expected_wall,
            is_profiled: row.is_profiled,
        }
    }
}

impl QueueStore {
    /// Lists the next launches of an experiment on a machine, as their next attempts.
    pub async fn queued(
        &self,
        experiment: ExperimentId,
        machine: &str,
        most: u32,
    ) -> Result<Vec<Order>> {
        // SQLite would compile the statement anew each time if the limit were a bare parameter.
        let sql = concat!(select_queued!(), " ORDER BY l.id LIMIT ?3 + 0");
        let rows: Vec<OrderRow> = query_as(sql)
            .bind(experiment)
            .bind(machine)
            .bind(most)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows.into_iter().map(Order::from).collect())
    }

    /// Lists the queued launches that follow `first` in its round, and that start as it does.
    ///
    /// It only narrows down those from which its companions are chosen.
    pub async fn queued_alike(
        &self,
        experiment: ExperimentId,
        machine: &str,
        first: &Order,
    ) -> Result<Vec<Order>> {
        // The launches of a round have consecutive ids, so later rounds need not be searched.
        let sql = concat!(
            select_queued!(),
            "
                AND l.id > ?3 AND l.id < ?3 + ?4 AND round = ?5 AND NOT is_profiled
                AND needs -> 'sharing' = ?6
                AND json_extract(
                    definition, '$.together', '$.sweep', '$.ranks', '$.nodes', '$.threads',
                    '$.pinned', '$.variant', '$.setup'
                ) = (
                    SELECT json_extract(
                        definition, '$.together', '$.sweep', '$.ranks', '$.nodes', '$.threads',
                        '$.pinned', '$.variant', '$.setup'
                    )
                    FROM launches JOIN points ON points.id = launches.point
                    WHERE launches.id = ?3
                )
            ORDER BY l.id
            LIMIT ?7 + 0"
        );
        let sharing = first.needs.as_ref().map(|needs| &needs.sharing);
        let rows: Vec<OrderRow> = query_as(sql)
            .bind(experiment)
            .bind(machine)
            .bind(first.launch)
            .bind(limits::POINTS as u32)
            .bind(first.round)
            .bind(Json(sharing))
            .bind(limits::POINTS_PER_LAUNCH as u32)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows.into_iter().map(Order::from).collect())
    }

    /// Lists the launches of a batch that have no result yet.
    pub async fn claimed(&self, tag: &str) -> Result<Vec<Order>> {
        let sql = "
            SELECT l.id, attempt, round, definition, needs, timeout, p.wall,
                is_profiled
            FROM launches l
                JOIN points p ON p.id = l.point
                JOIN plans ON plans.experiment = l.experiment
            WHERE batch = ?
            ORDER BY l.id";
        let rows: Vec<OrderRow> = query_as(sql)
            .bind(tag)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(rows.into_iter().map(Order::from).collect())
    }

    /// Opens a batch. This is committed before anything starts, so a restart finds what to clear.
    pub async fn claim(&self, claim: &Claim) -> Result<()> {
        let mut tx = self.database.write().await?;
        open(&mut tx, claim).await?;
        Ok(tx.commit().await?)
    }

    /// Stores a result with all that follows from it, unless that attempt has had its answer.
    ///
    /// The batch with the tag `closing` is closed in the same commit.
    pub async fn finish(
        &self,
        launch: LaunchId,
        attempt: u32,
        outcome: &Outcome,
        closing: Option<&str>,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        if under_way(&mut tx, launch, attempt).await?.is_some() {
            results::record_live(&mut tx, launch, outcome).await?;
        }
        if let Some(tag) = closing {
            close(&mut tx, tag).await?;
        }
        Ok(tx.commit().await?)
    }

    /// As [`Self::finish`] for the only launch of `ending`, but opens the next batch in the same
    /// commit, which saves a wait for the disk.
    ///
    /// `choose` is offered the next launch of the experiment on that machine, if there is one and
    /// the experiment is still running. What it gives is claimed, and given back.
    pub async fn finish_and_claim(
        &self,
        ending: &Claim,
        outcome: &Outcome,
        choose: impl FnOnce(Order) -> Option<Claim>,
    ) -> Result<Option<Claim>> {
        let order = &ending.batch.orders[0];
        let mut tx = self.database.write().await?;
        if (under_way(&mut tx, order.launch, order.attempt).await?).is_some() {
            results::record_live(&mut tx, order.launch, outcome).await?;
        }
        close(&mut tx, &ending.batch.tag).await?;

        let sql = concat!(
            select_queued!(),
            "
                AND (SELECT e.state = 'running' AND NOT cancelling FROM experiments e WHERE e.id = ?1)
            ORDER BY l.id
            LIMIT 1"
        );
        let next: Option<OrderRow> = query_as(sql)
            .bind(ending.experiment)
            .bind(&ending.machine)
            .fetch_optional(&mut *tx)
            .await?;
        let claim = next.map(Order::from).and_then(choose);
        if let Some(claim) = &claim {
            open(&mut tx, claim).await?;
        }
        tx.commit().await?;
        Ok(claim)
    }

    /// Stores the results among these events in one commit, as [`Self::finish`] does each.
    pub async fn finish_all(&self, events: &[Event]) -> Result<()> {
        let mut tx = self.database.write().await?;
        for event in events {
            if let Event::Finished {
                launch,
                attempt,
                outcome,
            } = event
                && under_way(&mut tx, *launch, *attempt).await?.is_some()
            {
                results::record_live(&mut tx, *launch, outcome).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Queues a launch again, or fails it once it has had its retries.
    pub async fn interrupt(&self, launch: LaunchId, attempt: u32, reason: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        let Some(running) = under_way(&mut tx, launch, attempt).await? else {
            return Ok(());
        };
        if running.retries < limits::RETRIES {
            queue_again(&mut tx, running.experiment, launch, reason).await?;
        } else {
            let failure = format!(
                "it was given up after {} retries: {reason}",
                running.retries
            );
            let outcome = Outcome::refused(failure, Moment::now());
            results::record_live(&mut tx, launch, &outcome).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Cancels an experiment's unfinished launches that are pinned to a host, and notes why.
    pub async fn skip_host(
        &self,
        experiment: ExperimentId,
        machine: &str,
        host: &str,
        reason: &str,
    ) -> Result<()> {
        let note = Outline::skip_note(host, reason);
        let mut tx = self.database.write().await?;
        let sql = "
            UPDATE launches
            SET state = 'cancelled', batch = NULL, error = ?1
            WHERE state IN ('queued', 'running') AND point IN (
                SELECT p.id
                FROM points p, json_each(p.definition, '$.pinned') host
                WHERE p.experiment = ?2 AND p.machine = ?3 AND host.value = ?4
            )";
        query(sql)
            .bind(&note)
            .bind(experiment)
            .bind(machine)
            .bind(host)
            .execute(&mut *tx)
            .await?;
        let sql = "
            UPDATE plans
            SET outline = json_insert(outline, '$.notes[#]', ?1)
            WHERE experiment = ?2 AND ?1 NOT IN (SELECT value FROM json_each(outline, '$.notes'))";
        query(sql)
            .bind(&note)
            .bind(experiment)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Stores what a batch's job took beyond its results. A batch counts once.
    pub async fn add_overhead(
        &self,
        experiment: ExperimentId,
        tag: &str,
        node_seconds: f64,
    ) -> Result<()> {
        let sql = "
            INSERT INTO overheads (experiment, batch, node_seconds)
            VALUES (?, ?, ?)
            ON CONFLICT DO NOTHING";
        query(sql)
            .bind(experiment)
            .bind(tag)
            .bind(node_seconds)
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Closes a batch. Its launches that have no result go back in the queue.
    pub async fn close_batch(&self, tag: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        close(&mut tx, tag).await?;
        Ok(tx.commit().await?)
    }
}

#[derive(FromRow)]
struct RunningLaunch {
    experiment: ExperimentId,
    retries: u32,
}

/// Finds a launch, if this attempt at it is the one that is running.
async fn under_way(
    tx: &mut SqliteConnection,
    launch: LaunchId,
    attempt: u32,
) -> Result<Option<RunningLaunch>> {
    let sql = "
        SELECT experiment, retries
        FROM launches
        WHERE id = ? AND attempt = ? AND state = 'running'";
    let running = query_as(sql)
        .bind(launch)
        .bind(attempt)
        .fetch_optional(tx)
        .await?;
    Ok(running)
}

async fn queue_again(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    launch: LaunchId,
    reason: &str,
) -> Result<()> {
    let sql = "
        UPDATE launches
        SET state = 'queued', batch = NULL, retries = retries + 1, error = ?
        WHERE id = ?";
    query(sql)
        .bind(reason)
        .bind(launch)
        .execute(&mut *tx)
        .await?;
    query("UPDATE experiments SET retries = retries + 1, waiting = ? WHERE id = ?")
        .bind(format!("trying again: {reason}"))
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

async fn open(tx: &mut SqliteConnection, claim: &Claim) -> Result<()> {
    // One call, as in `close`. The experiment may have been paused since the dispatcher looked, and
    // then stays so. With `?1`, sqlx would bind the numbers that a statement skips as if they were used.
    let sql = "
        INSERT INTO batches (tag, experiment, machine, launcher) VALUES ($1, $2, $3, $4);
        UPDATE launches
        SET state = 'running', attempt = attempt + 1, batch = $1
        WHERE id IN (SELECT value FROM json_each($5));
        UPDATE experiments
        SET state = iif(state = 'queued', 'running', state),
            started_at = coalesce(started_at, $6),
            waiting = NULL
        WHERE id = $2 AND (state = 'queued' OR started_at IS NULL OR waiting IS NOT NULL)";
    let orders = claim.batch.orders.iter();
    let launches: Vec<LaunchId> = orders.map(|order| order.launch).collect();
    query(sql)
        .bind(&claim.batch.tag)
        .bind(claim.experiment)
        .bind(&claim.machine)
        .bind(Json(&claim.launcher))
        .bind(Json(launches))
        .bind(Moment::now())
        .execute(tx)
        .await?;
    Ok(())
}

async fn close(tx: &mut SqliteConnection, tag: &str) -> Result<()> {
    // One call, since each wakes the connection's thread, and the next launch waits for it.
    let sql = "
        UPDATE launches SET state = 'queued', batch = NULL WHERE batch = ?1;
        DELETE FROM batches WHERE tag = ?1";
    query(sql).bind(tag).execute(tx).await?;
    Ok(())
}
