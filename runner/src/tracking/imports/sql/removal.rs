//! Removes what imports have stored, a little at a time.

use sqlx::types::Json;
use sqlx::{query, query_scalar};

use crate::base::error::Result;
use crate::base::ids::{ExperimentId, ImportId, MachineId, SeriesId};
use crate::database::Steps;

const ROWS_AT_ONCE: u32 = 250;

/// Deletes the points of experiments, with their launches.
pub async fn clear_points(steps: &mut Steps, experiments: &[ExperimentId]) -> Result<()> {
    let launches = "
        DELETE FROM launches WHERE id IN (
            SELECT id FROM launches WHERE experiment IN (SELECT value FROM json_each(?)) LIMIT ?
        )";
    let points = "
        DELETE FROM points WHERE id IN (
            SELECT id FROM points WHERE experiment IN (SELECT value FROM json_each(?)) LIMIT ?
        )";
    delete_all(steps, launches, experiments).await?;
    delete_all(steps, points, experiments).await
}

pub async fn delete_experiments(steps: &mut Steps, ids: &[ExperimentId]) -> Result<()> {
    let observations = "
        DELETE FROM observations WHERE (series, at, experiment) IN (
            SELECT series, at, experiment FROM observations
            WHERE experiment IN (SELECT value FROM json_each(?)) LIMIT ?
        )";
    let experiments = "
        DELETE FROM experiments WHERE id IN (
            SELECT id FROM experiments WHERE id IN (SELECT value FROM json_each(?)) LIMIT ?
        )";
    delete_all(steps, observations, ids).await?;
    clear_points(steps, ids).await?;
    delete_all(steps, experiments, ids).await
}

/// Repeats a statement that deletes a limited number of these experiments' rows, until none is left.
async fn delete_all(steps: &mut Steps, sql: &'static str, ids: &[ExperimentId]) -> Result<()> {
    let mut may_have_more = !ids.is_empty();
    while may_have_more {
        let delete = query(sql).bind(Json(ids)).bind(ROWS_AT_ONCE);
        may_have_more =
            delete.execute(steps.tx()).await?.rows_affected() == u64::from(ROWS_AT_ONCE);
        steps.make_way().await?;
    }
    Ok(())
}

/// Deletes the series that have no run, and the alerts that had no other series.
pub async fn delete_series_without_runs(steps: &mut Steps) -> Result<()> {
    let next = "SELECT max(id) FROM (SELECT id FROM series WHERE id > ? ORDER BY id LIMIT ?)";
    let delete = "
        DELETE FROM series
        WHERE id > ? AND id <= ? AND NOT EXISTS (SELECT 1 FROM observations WHERE series = series.id)";
    let mut after = SeriesId(0);
    loop {
        let select = query_scalar(next).bind(after).bind(ROWS_AT_ONCE);
        let Some(last): Option<SeriesId> = select.fetch_one(steps.tx()).await? else {
            break;
        };
        query(delete)
            .bind(after)
            .bind(last)
            .execute(steps.tx())
            .await?;
        steps.make_way().await?;
        after = last;
    }
    let sql = "DELETE FROM alerts WHERE id NOT IN (SELECT alert FROM alert_series)";
    query(sql).execute(steps.tx()).await?;
    Ok(())
}

/// Deletes the notes that an import has added, and those of its machines that nothing uses.
pub async fn delete_notes_and_machines(steps: &mut Steps, import: ImportId) -> Result<()> {
    let sql = "DELETE FROM notes WHERE id IN (SELECT note FROM import_notes WHERE import = ?)";
    query(sql).bind(import).execute(steps.tx()).await?;
    let sql = "
        SELECT id FROM machines m
        WHERE id > (SELECT last_machine FROM imports WHERE id = ?)
            AND NOT EXISTS (SELECT 1 FROM series WHERE machine = m.id)
            AND NOT EXISTS (SELECT 1 FROM notes WHERE machine = m.id)
            AND NOT EXISTS (SELECT 1 FROM alerts WHERE machine = m.id)
            AND NOT EXISTS (
                SELECT 1 FROM points p CROSS JOIN machine_labels l ON l.label = p.machine
                WHERE l.machine = m.id
            )";
    let unused: Vec<MachineId> = query_scalar(sql).bind(import).fetch_all(steps.tx()).await?;
    let labels = "DELETE FROM machine_labels WHERE machine IN (SELECT value FROM json_each(?))";
    let machines = "DELETE FROM machines WHERE id IN (SELECT value FROM json_each(?))";
    for sql in [labels, machines] {
        query(sql).bind(Json(&unused)).execute(steps.tx()).await?;
    }
    Ok(())
}
