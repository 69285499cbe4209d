//! Queues the profiled launches that go with rounds.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::experiment::plan::{is_profiled_round, round_order};

/// The profiled launches that go with some new rounds. Without `profile = true`, there are none.
pub struct ProfiledRounds {
    /// Each point, and how many rounds it had before.
    points: Vec<(PointId, u32)>,
    rounds: u32,
}

impl ProfiledRounds {
    /// Call it before the new rounds are counted for their points.
    pub async fn of(
        tx: &mut SqliteConnection,
        experiment: ExperimentId,
        points: &[PointId],
        rounds: u32,
    ) -> Result<Self> {
        let sql = "
            SELECT id, planned
            FROM points
            WHERE (SELECT outline ->> 'profile' FROM plans WHERE experiment = ?)
                AND id IN (SELECT value FROM json_each(?))
            ORDER BY id";
        let points = query_as(sql)
            .bind(experiment)
            .bind(Json(points))
            .fetch_all(tx)
            .await?;
        Ok(Self { points, rounds })
    }

    /// Queues those that follow `round`, which is the one at `place` among the new rounds.
    pub async fn add(
        &self,
        tx: &mut SqliteConnection,
        seed: u32,
        round: u32,
        place: u32,
    ) -> Result<()> {
        let due: Vec<PointId> = (self.points.iter())
            .filter(|(_, earlier)| is_profiled_round(*earlier, self.rounds, place))
            .map(|(point, _)| *point)
            .collect();
        if due.is_empty() {
            return Ok(());
        }
        // CROSS JOIN keeps the shuffled order, which the launches' ids then have.
        let sql = "
            INSERT INTO launches (experiment, point, machine, round, is_profiled)
            SELECT experiment, points.id, machine, ?, 1
            FROM json_each(?) shuffled CROSS JOIN points ON points.id = shuffled.value";
        query(sql)
            .bind(round)
            .bind(Json(round_order(!seed, round, &due)))
            .execute(tx)
            .await?;
        Ok(())
    }
}
