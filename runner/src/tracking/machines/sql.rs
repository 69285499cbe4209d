//! Machines and notes in the database.

use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::types::{Machine, Note};
use crate::base::error::{Error, Result};
use crate::base::ids::{MachineId, NoteId};
use crate::base::moment::Moment;
use crate::tracking::store::TrackingStore;

async fn find(tx: &mut SqliteConnection, name: &str) -> Result<Option<MachineId>> {
    let sql = "SELECT id FROM machines WHERE name = ?";
    Ok(query_scalar(sql).bind(name).fetch_optional(tx).await?)
}

/// Gives the id of the machine with this name, which must exist.
pub async fn id_of(tx: &mut SqliteConnection, name: &str) -> Result<MachineId> {
    find(tx, name)
        .await?
        .ok_or_else(|| Error::missing("machine", format!("`{name}`")))
}

/// Remembers a name that a machine gives up, since files go on using it.
pub async fn add_former_name(
    tx: &mut SqliteConnection,
    machine: MachineId,
    name: &str,
) -> Result<()> {
    query("INSERT INTO former_names (name, machine) VALUES (?, ?)")
        .bind(name)
        .bind(machine)
        .execute(tx)
        .await?;
    Ok(())
}

pub async fn name_of_label(tx: &mut SqliteConnection, label: &str) -> Result<String> {
    let sql = "
        SELECT m.name
        FROM machine_labels l JOIN machines m ON m.id = l.machine
        WHERE l.label = ?";
    Ok(query_scalar(sql).bind(label).fetch_one(tx).await?)
}

/// Adds a note about the machine with this name, or about all. The same note twice is one note.
pub async fn add_note(
    tx: &mut SqliteConnection,
    at: Moment,
    machine: Option<&str>,
    text: &str,
) -> Result<NoteId> {
    let machine = match machine {
        Some(name) => Some(id_of(tx, name).await?),
        None => None,
    };
    let sql = "SELECT id FROM notes WHERE at = ? AND machine IS ? AND text = ?";
    let same_note = query_scalar(sql).bind(at).bind(machine).bind(text);
    if let Some(id) = same_note.fetch_optional(&mut *tx).await? {
        return Ok(id);
    }
    let sql = "INSERT INTO notes (at, machine, text) VALUES (?, ?, ?) RETURNING id";
    let insert = query_scalar(sql).bind(at).bind(machine).bind(text);
    Ok(insert.fetch_one(tx).await?)
}

impl TrackingStore {
    pub async fn machines(&self) -> Result<Vec<Machine>> {
        let sql = "
            SELECT m.id, m.name,
                (SELECT json_group_array(label) FROM machine_labels WHERE machine = m.id) AS labels,
                (SELECT count(*) FROM series WHERE machine = m.id) AS series
            FROM machines m
            ORDER BY m.name";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub async fn rename_machine(&self, name: &str, new_name: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        let id = id_of(&mut tx, name).await?;
        if find(&mut tx, new_name)
            .await?
            .is_some_and(|other| other != id)
        {
            return Err(Error::Conflict(format!(
                "there is a machine `{new_name}` already: merge the two, or choose another name"
            )));
        }
        add_former_name(&mut tx, id, name).await?;
        query("UPDATE machines SET name = ? WHERE id = ?")
            .bind(new_name)
            .bind(id)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Fetches the notes that concern a machine or, if that is `None`, all notes.
    pub async fn notes(&self, machine: Option<&str>) -> Result<Vec<Note>> {
        let sql = "
            SELECT n.id, n.at, m.name AS machine, n.text
            FROM notes n LEFT JOIN machines m ON m.id = n.machine
            WHERE ?1 IS NULL OR m.name IS NULL OR m.name = ?1
            ORDER BY n.at";
        Ok(query_as(sql)
            .bind(machine)
            .fetch_all(&self.database.readers)
            .await?)
    }

    pub async fn add_note(&self, at: Moment, machine: Option<&str>, text: &str) -> Result<NoteId> {
        let mut tx = self.database.write().await?;
        let id = add_note(&mut tx, at, machine, text).await?;
        tx.commit().await?;
        Ok(id)
    }

    pub async fn delete_note(&self, id: NoteId) -> Result<()> {
        let delete = query("DELETE FROM notes WHERE id = ?").bind(id);
        if delete.execute(&self.database.writer).await?.rows_affected() == 0 {
            return Err(Error::missing("note", id));
        }
        Ok(())
    }
}
