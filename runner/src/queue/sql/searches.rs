//! Stores how far a search has come.

use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::work;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::queue::search::SearchStep;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// Stores what a search has decided with the launches that follow from it, in one commit.
    pub async fn take_search_step(
        &self,
        id: ExperimentId,
        seed: u32,
        step: &SearchStep,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        let sql = "
            UPDATE plans SET outline = json_set(outline, '$.search.progress', json(?))
            WHERE experiment = ?";
        query(sql)
            .bind(Json(&step.progress))
            .bind(id)
            .execute(&mut *tx)
            .await?;
        let sql = "
            SELECT id
            FROM points
            WHERE experiment = ? AND key IN (SELECT value FROM json_each(?))
            ORDER BY id";
        let points: Vec<PointId> = query_scalar(sql)
            .bind(id)
            .bind(Json(&step.points))
            .fetch_all(&mut *tx)
            .await?;
        work::add_rounds(&mut tx, id, seed, &points, step.rounds).await?;
        Ok(tx.commit().await?)
    }
}
