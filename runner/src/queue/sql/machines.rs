//! Registers the machines that points are queued for.

use sqlx::{SqliteConnection, query};

use crate::base::error::Result;

/// A new label stands for the machine of that name, or else for a new one.
pub async fn ensure(tx: &mut SqliteConnection, label: &str) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO machines (name) SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM machine_labels WHERE label = ?1)";
    query(sql).bind(label).execute(&mut *tx).await?;
    Ok(
        query("INSERT OR IGNORE INTO machine_labels SELECT name, id FROM machines WHERE name = ?")
            .bind(label)
            .execute(tx)
            .await
            .map(drop)?,
    )
}
