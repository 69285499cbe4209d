//! Which commits have been measured, and which experiments make up a backfill.

use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{FromRow, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::queue::NewExperiment;
use crate::queue::store::QueueStore;
use crate::report::Gate;

/// An experiment that has measured a commit, or is going to.
#[derive(Clone, FromRow)]
pub struct Coverage {
    pub hash: String,
    pub experiment: ExperimentId,
    pub state: State,
    pub gate: Option<Gate>,
}

impl QueueStore {
    /// Fetches the experiments that have all points of `model` at one commit, on its track and
    /// machines and with its programs' versions, the oldest first. Those that were cancelled or
    /// excluded are left out.
    pub(super) async fn coverage(&self, model: &NewExperiment) -> Result<Vec<Coverage>> {
        let points = model.points.iter();
        let points = points
            .map(|new| (&new.point.key, &new.machine))
            .collect_vec();
        let kernels = model.outline.kernels.iter();
        let versions = kernels
            .map(|kernel| (&kernel.name, kernel.version))
            .collect_vec();
        let sql = "
            SELECT p.definition ->> '$.setup.commit' AS hash, e.id AS experiment, e.state, e.gate
            FROM json_each(?1) AS wanted
            CROSS JOIN points p ON p.key = wanted.value ->> 0
            CROSS JOIN experiments e ON e.id = p.experiment
            WHERE hash IS NOT NULL AND e.track = ?2 AND e.state <> 'cancelled' AND NOT e.cancelling
                AND (SELECT machine FROM machine_labels WHERE label = p.machine)
                    = (SELECT machine FROM machine_labels WHERE label = wanted.value ->> 1)
            GROUP BY e.id, hash
            HAVING count(*) = json_array_length(?1)
                AND NOT EXISTS (
                    SELECT 1 FROM observations WHERE experiment = e.id AND excluded IS NOT NULL
                )
                AND NOT EXISTS (
                    SELECT value ->> 0, value ->> 1 FROM json_each(?3)
                    EXCEPT
                    SELECT kernel.value ->> 'name', kernel.value ->> 'version'
                    FROM plans, json_each(plans.outline, '$.kernels') AS kernel
                    WHERE plans.experiment = e.id
                )
            ORDER BY e.id";
        Ok(query_as(sql)
            .bind(Json(points))
            .bind(&model.track)
            .bind(Json(versions))
            .fetch_all(&self.database.readers)
            .await?)
    }

    /// Makes experiments part of a backfill.
    pub(super) async fn join_backfill(&self, ids: &[ExperimentId], backfill: &str) -> Result<()> {
        query("UPDATE experiments SET backfill = ? WHERE id IN (SELECT value FROM json_each(?))")
            .bind(backfill)
            .bind(Json(ids))
            .execute(&self.database.writer)
            .await?;
        Ok(())
    }

    /// Lists what has not ended of an experiment's backfill, the last in the queue first. Gives
    /// `None` if it belongs to none.
    pub(super) async fn rest_of_backfill(
        &self,
        id: ExperimentId,
    ) -> Result<Option<Vec<ExperimentId>>> {
        let sql = "
            SELECT (
                SELECT json_group_array(id ORDER BY id DESC) FROM experiments
                WHERE backfill = member.backfill AND finished_at IS NULL
            )
            FROM experiments AS member WHERE member.id = ? AND member.backfill IS NOT NULL";
        let rest: Option<Json<Vec<ExperimentId>>> = query_scalar(sql)
            .bind(id)
            .fetch_optional(&self.database.readers)
            .await?;
        Ok(rest.map(|ids| ids.0))
    }
}
