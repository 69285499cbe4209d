//! Replaces the stored outcomes of an experiment with what a second reading makes of them.

use sqlx::types::Json;
use sqlx::{FromRow, SqliteConnection, query, query_as, query_scalar};

use super::{definitions, kept_files, results};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::experiment::plan::Outline;
use crate::experiment::settings::Definitions;
use crate::launch::outcome::Outcome;
use crate::queue::store::QueueStore;

#[derive(FromRow)]
struct LaunchOfKernel {
    id: LaunchId,
    kernel: String,
}

impl QueueStore {
    /// Names the programs of an experiment that have launches which can be judged again.
    pub async fn programs_with_evidence(&self, experiment: ExperimentId) -> Result<Vec<String>> {
        let sql = "
            SELECT DISTINCT definition ->> 'kernel'
            FROM points p
            WHERE experiment = ? AND EXISTS (
                SELECT 1 FROM launches l JOIN logs ON logs.launch = l.id
                WHERE l.point = p.id AND evidence <> 'null'
            )";
        let names = query_scalar(sql)
            .bind(experiment)
            .fetch_all(&self.database.readers)
            .await?;
        Ok(names)
    }

    /// Passes every stored outcome of an experiment through `revise`, with its kernel's name.
    ///
    /// The outline and the definitions that describe the new outcomes are stored in the same commit.
    /// After an error from `revise`, all stays as it was.
    pub async fn revise(
        &self,
        experiment: ExperimentId,
        mut outline: Outline,
        frozen: Option<&Definitions>,
        revise: impl Fn(&str, &mut Outcome, &mut Outline) -> Result<()>,
    ) -> Result<()> {
        let mut tx = self.database.write().await?;
        if let Some(frozen) = frozen {
            definitions::put(&mut tx, experiment, frozen).await?;
        }
        reset_totals(&mut tx, experiment).await?;

        let sql = "
            SELECT l.id, definition ->> 'kernel' AS kernel
            FROM launches l JOIN points p ON p.id = l.point
            WHERE l.experiment = ?
            ORDER BY l.id";
        let launches: Vec<LaunchOfKernel> =
            query_as(sql).bind(experiment).fetch_all(&mut *tx).await?;
        for launch in launches {
            let Some(mut outcome) = results::outcome(&mut tx, launch.id).await? else {
                continue;
            };
            revise(&launch.kernel, &mut outcome, &mut outline)?;
            for note in kept_files::notes(&mut tx, launch.id).await? {
                if !outcome.notes.contains(&note) {
                    outcome.notes.push(note);
                }
            }
            delete_outcome(&mut tx, launch.id).await?;
            results::record(&mut tx, launch.id, &outcome).await?;
        }
        query("UPDATE plans SET outline = ? WHERE experiment = ?")
            .bind(Json(outline))
            .bind(experiment)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }
}

async fn reset_totals(tx: &mut SqliteConnection, experiment: ExperimentId) -> Result<()> {
    let sql = "
        UPDATE points SET tally = '{}' WHERE experiment = ?1;
        DELETE FROM row_points WHERE experiment = ?1;
        UPDATE launch_rows SET has_passed = 0
        WHERE point IN (SELECT id FROM points WHERE experiment = ?1);
        UPDATE experiments SET passed = 0, failed = 0, wall = 0, node_seconds = 0 WHERE id = ?1";
    query(sql).bind(experiment).execute(tx).await?;
    Ok(())
}

async fn delete_outcome(tx: &mut SqliteConnection, launch: LaunchId) -> Result<()> {
    let sql = "
        DELETE FROM results WHERE launch = ?1;
        DELETE FROM readings WHERE launch = ?1;
        DELETE FROM launch_rows
        WHERE point = (SELECT point FROM launches WHERE id = ?1) AND launch = ?1;
        DELETE FROM logs WHERE launch = ?1";
    query(sql).bind(launch).execute(tx).await?;
    Ok(())
}
