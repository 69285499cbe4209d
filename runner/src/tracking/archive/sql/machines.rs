//! Reads machines with all that they are known by, and stores those that an import brings.

use sqlx::{SqliteConnection, query, query_as, query_scalar};

use crate::base::error::Result;
use crate::base::ids::MachineId;
use crate::tracking::archive::machines::{ArchivedMachine, KnownMachine};
use crate::tracking::series::sql::launchers::put_merged_launchers;

pub async fn known_machines(connection: &mut SqliteConnection) -> Result<Vec<KnownMachine>> {
    let sql = "
        SELECT m.id, m.name,
            (SELECT json_group_array(uid) FROM machine_uids WHERE machine = m.id) AS uids,
            (SELECT json_group_array(label) FROM machine_labels WHERE machine = m.id) AS labels,
            (
                SELECT json_group_array(json_array(f.name, f.id))
                FROM former_names f WHERE f.machine = m.id
            ) AS former_names
        FROM machines m
        ORDER BY m.name";
    Ok(query_as(sql).fetch_all(connection).await?)
}

/// Adds a machine, which has no label yet.
pub async fn add_machine(
    tx: &mut SqliteConnection,
    name: &str,
    arriving: &ArchivedMachine,
) -> Result<MachineId> {
    let id = query_scalar("INSERT INTO machines (name) VALUES (?) RETURNING id")
        .bind(name)
        .fetch_one(&mut *tx)
        .await?;
    if !arriving.uids.is_empty() {
        // A trigger has given it a uid, but it brings its own.
        query("DELETE FROM machine_uids WHERE machine = ?")
            .bind(id)
            .execute(&mut *tx)
            .await?;
    }
    put_merged_launchers(tx, id, &arriving.launchers).await?;
    Ok(id)
}

/// Gives a machine those of these uids that no other has.
pub async fn add_uids(
    tx: &mut SqliteConnection,
    machine: MachineId,
    uids: &[String],
) -> Result<()> {
    for uid in uids {
        query("INSERT OR IGNORE INTO machine_uids (uid, machine) VALUES (?, ?)")
            .bind(uid)
            .bind(machine)
            .execute(&mut *tx)
            .await?;
    }
    Ok(())
}

/// Has a label stand for a machine, unless it stands for one already.
pub async fn add_label(tx: &mut SqliteConnection, machine: MachineId, label: &str) -> Result<()> {
    query("INSERT OR IGNORE INTO machine_labels (label, machine) VALUES (?, ?)")
        .bind(label)
        .bind(machine)
        .execute(tx)
        .await?;
    Ok(())
}

/// Gives one of a machine's labels, by preference its `name`. If it has none, it gets the spare one.
pub async fn ensure_label(
    tx: &mut SqliteConnection,
    machine: MachineId,
    name: &str,
    spare_label: &str,
) -> Result<String> {
    let sql = "SELECT label FROM machine_labels WHERE machine = ? ORDER BY label <> ?, label";
    let first = query_scalar(sql).bind(machine).bind(name);
    if let Some(label) = first.fetch_optional(&mut *tx).await? {
        return Ok(label);
    }
    add_label(tx, machine, spare_label).await?;
    Ok(spare_label.into())
}
