//! Stores how far a bisection has come.

use sqlx::types::Json;
use sqlx::{SqliteConnection, query, query_scalar};

use super::{experiments, work};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, PointId};
use crate::experiment::plan::Bisection;
use crate::queue::NewPoint;
use crate::queue::store::QueueStore;

impl QueueStore {
    /// Stores a bisection with the points and the launches of its new probe, in one commit.
    pub async fn add_probe(
        &self,
        id: ExperimentId,
        bisection: &Bisection,
        points: &[NewPoint],
        seed: u32,
        rounds: u32,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        put(&mut tx, id, bisection).await?;
        experiments::insert_points(&mut tx, id, points).await?;
        let sql = "SELECT id FROM points WHERE experiment = ? AND planned = 0 ORDER BY id";
        let added: Vec<PointId> = query_scalar(sql).bind(id).fetch_all(&mut *tx).await?;
        query("UPDATE experiments SET points = points + ? WHERE id = ?")
            .bind(added.len() as u32)
            .bind(id)
            .execute(&mut *tx)
            .await?;
        work::add_rounds(&mut tx, id, seed, &added, rounds).await?;
        Ok(tx.commit().await?)
    }

    pub async fn put_bisection(&self, id: ExperimentId, bisection: &Bisection) -> Result<()> {
        let mut tx = self.database.write().await?;
        put(&mut tx, id, bisection).await?;
        Ok(tx.commit().await?)
    }
}

async fn put(tx: &mut SqliteConnection, id: ExperimentId, bisection: &Bisection) -> Result<()> {
    let sql = "
        UPDATE plans SET outline = json_set(outline, '$.bisection', json(?))
        WHERE experiment = ?";
    query(sql)
        .bind(Json(bisection))
        .bind(id)
        .execute(tx)
        .await?;
    Ok(())
}
