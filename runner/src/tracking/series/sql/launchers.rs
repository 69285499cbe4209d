//! Reads and stores the launchers that merges have brought onto machines.

use sqlx::{FromRow, SqliteConnection, query, query_as};

use crate::base::error::Result;
use crate::base::ids::MachineId;
use crate::tracking::series::launchers::{LaunchersByMachine, MergedLaunchers};

#[derive(FromRow)]
struct MergedLauncherRow {
    machine: String,
    launcher: String,
    counts_as: Option<String>,
}

pub async fn merged_launchers(connection: &mut SqliteConnection) -> Result<LaunchersByMachine> {
    let sql = "
        SELECT m.name AS machine, l.launcher, l.counts_as
        FROM merged_launchers l JOIN machines m ON m.id = l.machine";
    let rows: Vec<MergedLauncherRow> = query_as(sql).fetch_all(connection).await?;
    let mut all = LaunchersByMachine::default();
    for row in rows {
        let of_machine = all.by_machine.entry(row.machine).or_default();
        of_machine.0.insert(row.launcher, row.counts_as);
    }
    Ok(all)
}

pub async fn put_merged_launchers(
    tx: &mut SqliteConnection,
    machine: MachineId,
    launchers: &MergedLaunchers,
) -> Result<()> {
    let sql = "
        INSERT OR REPLACE INTO merged_launchers (machine, launcher, counts_as) VALUES (?, ?, ?)";
    for (launcher, counts_as) in &launchers.0 {
        let insert = query(sql).bind(machine).bind(launcher).bind(counts_as);
        insert.execute(&mut *tx).await?;
    }
    Ok(())
}
