//! Moves the rows of one machine to another.

use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::pairs::SeriesPair;
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, MachineId};
use crate::tracking::series::identity::StoredSeries;

pub async fn series_of_machine(
    tx: &mut SqliteConnection,
    machine: MachineId,
) -> Result<Vec<StoredSeries>> {
    let sql = "
        SELECT id, track, identity, params, point, label, metric, unit, better, is_primary
        FROM series WHERE machine = ? ORDER BY id";
    Ok(query_as(sql).bind(machine).fetch_all(tx).await?)
}

/// Lists enough experiments for each identity of a machine's series to be measured in one of them.
pub async fn experiment_of_each_identity(
    tx: &mut SqliteConnection,
    machine: MachineId,
) -> Result<Vec<ExperimentId>> {
    let sql = "
        SELECT DISTINCT max(o.experiment)
        FROM series s JOIN observations o ON o.series = s.id
        WHERE s.machine = ?
        GROUP BY s.identity";
    Ok(query_scalar(sql).bind(machine).fetch_all(tx).await?)
}

/// Stores a series' identity and label, unless that would make it the same as another.
pub async fn revise_series(tx: &mut SqliteConnection, series: &StoredSeries) -> Result<()> {
    query("UPDATE OR IGNORE series SET identity = ?, label = ? WHERE id = ?")
        .bind(&series.description.identity)
        .bind(&series.description.label)
        .bind(series.id)
        .execute(tx)
        .await?;
    Ok(())
}

/// Moves a series' observations and alerts to another, and deletes it. Where both have a row for
/// one experiment or one alert, that of the series that stays is kept.
pub async fn join_series(tx: &mut SqliteConnection, pair: &SeriesPair) -> Result<()> {
    for sql in [
        "UPDATE OR IGNORE observations SET series = ? WHERE series = ?",
        "UPDATE OR IGNORE alert_series SET series = ? WHERE series = ?",
    ] {
        query(sql)
            .bind(pair.into)
            .bind(pair.from)
            .execute(&mut *tx)
            .await?;
    }
    query("DELETE FROM series WHERE id = ?")
        .bind(pair.from)
        .execute(tx)
        .await?;
    Ok(())
}

/// Gives all that a machine still has to another, and deletes it.
pub async fn hand_over(tx: &mut SqliteConnection, from: MachineId, into: MachineId) -> Result<()> {
    for sql in [
        "UPDATE series SET machine = ? WHERE machine = ?",
        "UPDATE alerts SET machine = ? WHERE machine = ?",
        "UPDATE notes SET machine = ? WHERE machine = ?",
        "UPDATE machine_labels SET machine = ? WHERE machine = ?",
        "UPDATE machine_uids SET machine = ? WHERE machine = ?",
        "UPDATE former_names SET machine = ? WHERE machine = ?",
    ] {
        query(sql).bind(into).bind(from).execute(&mut *tx).await?;
    }
    query("DELETE FROM machines WHERE id = ?")
        .bind(from)
        .execute(tx)
        .await?;
    Ok(())
}
