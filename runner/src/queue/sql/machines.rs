//! Registers the machines that points are queued for.

use sqlx::{SqliteConnection, query};

use crate::base::error::Result;

/// Makes a label known. A new one stands for the machine of that name, which is added if need be.
pub async fn ensure(tx: &mut SqliteConnection, label: &str) -> Result<()> {
    let add_machine = "
        INSERT OR IGNORE INTO machines (name)
        SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM machine_labels WHERE label = ?1)";
    let add_label = "
        INSERT OR IGNORE INTO machine_labels (label, machine)
        SELECT name, id FROM machines WHERE name = ?";
    query(add_machine).bind(label).execute(&mut *tx).await?;
    query(add_label).bind(label).execute(tx).await?;
    Ok(())
}
