//! What is left to do: reading it, adding rounds to it, and ending it.

use futures_util::TryStreamExt;
use ranksweep_protocol::Needs;
use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::profiles::ProfiledRounds;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Point, round_order};
use crate::queue::store::QueueStore;
use crate::queue::together::Round;
use crate::queue::work::Work;
use crate::report::Gate;

impl QueueStore {
    /// Lists the experiments that have not ended.
    pub async fn unfinished(&self) -> Result<Vec<ExperimentId>> {
        let sql = "SELECT id FROM experiments WHERE finished_at IS NULL";
        Ok(query_scalar(sql).fetch_all(&self.database.readers).await?)
    }

    /// Reads what is left to do of these experiments. Those that have ended are left out.
    pub async fn work(&self, ids: &[ExperimentId]) -> Result<Vec<Work>> {
        let sql = "
            SELECT e.id, uid, state, priority, cancelling, not_before,
                (
                    SELECT json_group_array(planned.value)
                    FROM json_each(machines) planned
                    WHERE EXISTS (
                        SELECT 1 FROM launches INDEXED BY launches_queued
                        WHERE experiment = e.id AND machine = planned.value AND state = 'queued'
                    )
                ) AS machines,
                (
                    SELECT json_group_array(
                        json_object('tag', tag, 'machine', machine, 'launcher', json(launcher))
                    )
                    FROM batches
                    WHERE experiment = e.id
                ) AS batches
            FROM json_each(?) wanted
                CROSS JOIN experiments e ON e.id = wanted.value
                JOIN plans ON experiment = e.id
            WHERE finished_at IS NULL";
        let work = query_as(sql)
            .bind(Json(ids))
            .fetch_all(&self.database.readers)
            .await?;
        Ok(work)
    }

    /// Queues more rounds of the points with these keys. Rows of one table share their launches.
    pub async fn extend(
        &self,
        experiment: ExperimentId,
        seed: u32,
        keys: &[&str],
        rounds: u32,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "
            SELECT id
            FROM points
            WHERE experiment = ?1 AND (
                key IN (SELECT value FROM json_each(?2)) OR id IN (
                    SELECT point FROM row_points
                    WHERE experiment = ?1 AND key IN (SELECT value FROM json_each(?2))
                )
            )
            ORDER BY id";
        let points: Vec<PointId> = query_scalar(sql)
            .bind(experiment)
            .bind(Json(keys))
            .fetch_all(&mut *tx)
            .await?;
        add_rounds(&mut tx, experiment, seed, &points, rounds).await?;
        Ok(tx.commit().await?)
    }

    /// Cancels some of an experiment's queued launches, and counts them.
    pub async fn cancel_launches(&self, experiment: ExperimentId, most: u32) -> Result<u64> {
        let sql = "
            UPDATE launches SET state = 'cancelled'
            WHERE id IN (
                SELECT id FROM launches INDEXED BY launches_queued
                WHERE experiment = ? AND state = 'queued'
                LIMIT ?
            )";
        let cancelled = query(sql)
            .bind(experiment)
            .bind(most)
            .execute(&self.database.writer)
            .await?;
        Ok(cancelled.rows_affected())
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

/// Gives an experiment its final state. One that had ended already keeps the time of that.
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
    let sql = "
        UPDATE experiments
        SET state = ?, gate = ?, finished_at = coalesce(finished_at, ?), waiting = NULL
        WHERE id = ?";
    query(sql)
        .bind(state)
        .bind(gate)
        .bind(at)
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

/// Queues rounds after an experiment's last, each with one launch of every one of `points`. The
/// profiled launches that go with them are not counted as planned.
pub async fn add_rounds(
    tx: &mut SqliteConnection,
    experiment: ExperimentId,
    seed: u32,
    points: &[PointId],
    rounds: u32,
) -> Result<()> {
    let last_round: Option<u32> =
        query_scalar("SELECT round FROM launches WHERE experiment = ? ORDER BY id DESC LIMIT 1")
            .bind(experiment)
            .fetch_optional(&mut *tx)
            .await?;
    let first_round = last_round.map_or(0, |round| round + 1);
    let profiled = ProfiledRounds::of(tx, experiment, points, rounds).await?;
    // CROSS JOIN keeps the shuffled order, which the launches' ids then have.
    let sql = "
        INSERT INTO launches (experiment, point, machine, round)
        SELECT experiment, points.id, machine, ?
        FROM json_each(?) shuffled CROSS JOIN points ON points.id = shuffled.value";
    for round in first_round..first_round + rounds {
        query(sql)
            .bind(round)
            .bind(Json(round_order(seed, round, points)))
            .execute(&mut *tx)
            .await?;
        profiled.add(tx, seed, round, round - first_round).await?;
    }
    query("UPDATE points SET planned = planned + ? WHERE id IN (SELECT value FROM json_each(?))")
        .bind(rounds)
        .bind(Json(points))
        .execute(&mut *tx)
        .await?;
    let spared = starts_spared_in_a_round(tx, points).await?;
    let sql = "
        UPDATE experiments
        SET planned = planned + ?, spared_starts = spared_starts + ?
        WHERE id = ?";
    query(sql)
        .bind(rounds * points.len() as u32)
        .bind(rounds * spared as u32)
        .bind(experiment)
        .execute(tx)
        .await?;
    Ok(())
}

async fn starts_spared_in_a_round(tx: &mut SqliteConnection, points: &[PointId]) -> Result<usize> {
    let sql = "
        SELECT definition, needs
        FROM points
        WHERE id IN (SELECT value FROM json_each(?)) AND definition ->> 'together'";
    let mut rows = query_as::<_, (Json<Point>, Json<Option<Needs>>)>(sql)
        .bind(Json(points))
        .fetch(tx);
    let mut round = Round::default();
    while let Some((Json(point), Json(needs))) = rows.try_next().await? {
        round.add(&point, needs.as_ref());
    }
    Ok(round.spared_starts())
}
