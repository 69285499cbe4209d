//! Queues the profiled launches that go with rounds.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::experiment::plan::{is_profiled_round, round_order};

/// The profiled launches that go with some new rounds. Without `profile = true`, there are none.
///
/// A search's own rounds have none either, since most of its points are about to be dropped.
pub struct ProfiledRounds {
    /// Each point, and how many rounds it had before, those of a search aside.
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
            SELECT id, key, planned
            FROM points
            WHERE (SELECT outline ->> 'profile' FROM plans WHERE experiment = ?)
                AND id IN (SELECT value FROM json_each(?))
            ORDER BY id";
        let points: Vec<(PointId, String, u32)> = query_as(sql)
            .bind(experiment)
            .bind(Json(points))
            .fetch_all(&mut *tx)
            .await?;
        let sql = "SELECT outline -> '$.search.progress.finalists' FROM plans WHERE experiment = ?";
        let finalists: Option<Json<HashMap<String, u32>>> =
            query_scalar(sql).bind(experiment).fetch_one(tx).await?;
        let with_earlier_rounds = |(id, key, planned): (PointId, String, u32)| {
            let search_rounds = match &finalists {
                Some(finalists) => *finalists.0.get(&key)?,
                None => 0,
            };
            Some((id, planned.saturating_sub(search_rounds)))
        };
        let points = points.into_iter().filter_map(with_earlier_rounds).collect();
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
