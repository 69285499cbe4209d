//! Machines, and the dated notes about them.

use sqlx::{SqliteConnection, query, query_as, query_scalar};

use super::{Machine, Note};
use crate::base::error::{Error, Result};
use crate::base::ids::{MachineId, NoteId};
use crate::base::moment::Moment;
use crate::tracking::store::TrackingStore;

async fn named(tx: &mut SqliteConnection, name: &str) -> Result<MachineId> {
    query_scalar("SELECT id FROM machines WHERE name = ?")
        .bind(name)
        .fetch_optional(tx)
        .await?
        .ok_or_else(|| Error::missing("machine", format!("`{name}`")))
}

/// The same note twice is one note.
pub async fn add_note(
    tx: &mut SqliteConnection,
    at: Moment,
    machine: Option<&str>,
    text: &str,
) -> Result<NoteId> {
    let machine = match machine {
        Some(name) => Some(named(tx, name).await?),
        None => None,
    };
    let known = query_scalar("SELECT id FROM notes WHERE at = ? AND machine IS ? AND text = ?")
        .bind(at)
        .bind(machine)
        .bind(text)
        .fetch_optional(&mut *tx)
        .await?;
    match known {
        Some(id) => Ok(id),
        None => Ok(query_scalar(
            "INSERT INTO notes (at, machine, text) VALUES (?, ?, ?) RETURNING id",
        )
        .bind(at)
        .bind(machine)
        .bind(text)
        .fetch_one(tx)
        .await?),
    }
}

impl TrackingStore {
    pub async fn machines(&self) -> Result<Vec<Machine>> {
        let sql = "SELECT id, name, (SELECT json_group_array(label) FROM machine_labels WHERE machine = m.id) AS labels,
            (SELECT count(*) FROM series WHERE machine = m.id) AS series FROM machines m ORDER BY name";
        Ok(query_as(sql).fetch_all(&self.database.readers).await?)
    }

    pub async fn rename_machine(&self, name: &str, new_name: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        let id = named(&mut tx, name).await?;
        if named(&mut tx, new_name)
            .await
            .is_ok_and(|other| other != id)
        {
            return Err(Error::Conflict(format!(
                "there is a machine `{new_name}` already: merge the two, or choose another name"
            )));
        }
        query("UPDATE machines SET name = ? WHERE id = ?")
            .bind(new_name)
            .bind(id)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Series that both machines have become one.
    pub async fn merge_machine(&self, name: &str, into: &str) -> Result<()> {
        let mut tx = self.database.write().await?;
        let (from, into) = (named(&mut tx, name).await?, named(&mut tx, into).await?);
        if from == into {
            return Err(Error::Conflict(
                "a machine cannot be merged into itself".into(),
            ));
        }
        for sql in [
            // One of the two may have last run before a parameter was added.
            "UPDATE OR IGNORE series SET params = new.params FROM series new
                WHERE series.machine = ?1 AND new.machine = ?2 AND (series.point, series.identity, series.track) = (new.point, new.identity, new.track)
                AND NOT EXISTS (SELECT 1 FROM json_each(series.params) a JOIN json_each(new.params) b USING (key) WHERE a.value <> b.value)",
            "UPDATE OR IGNORE observations SET series = new.id FROM series old JOIN series new USING (identity, params, track)
                WHERE observations.series = old.id AND old.machine = ?1 AND new.machine = ?2",
            "UPDATE OR IGNORE alert_series SET series = new.id FROM series old JOIN series new USING (identity, params, track)
                WHERE alert_series.series = old.id AND old.machine = ?1 AND new.machine = ?2",
            "UPDATE OR IGNORE series SET machine = ?2 WHERE machine = ?1",
            "DELETE FROM series WHERE machine = ?1 AND machine <> ?2",
            "UPDATE alerts SET machine = ?2 WHERE machine = ?1",
            "UPDATE notes SET machine = ?2 WHERE machine = ?1",
            "UPDATE machine_labels SET machine = ?2 WHERE machine = ?1",
            "DELETE FROM machines WHERE id = ?1 AND id <> ?2",
        ] {
            query(sql).bind(from).bind(into).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Those that concern a machine, or all.
    pub async fn notes(&self, machine: Option<&str>) -> Result<Vec<Note>> {
        let sql = "SELECT n.id, at, name AS machine, text FROM notes n LEFT JOIN machines m ON m.id = n.machine WHERE ?1 IS NULL OR name IS NULL OR name = ?1 ORDER BY at";
        Ok(query_as(sql)
            .bind(machine)
            .fetch_all(&self.database.readers)
            .await?)
    }

    pub async fn add_note(
        &self,
        at: Moment,
        machine: Option<String>,
        text: String,
    ) -> Result<Note> {
        let mut tx = self.database.write().await?;
        let id = add_note(&mut tx, at, machine.as_deref(), &text).await?;
        tx.commit().await?;
        Ok(Note {
            id,
            at,
            machine,
            text,
        })
    }

    pub async fn delete_note(&self, id: NoteId) -> Result<()> {
        match query("DELETE FROM notes WHERE id = ?")
            .bind(id)
            .execute(&self.database.writer)
            .await?
            .rows_affected()
        {
            0 => Err(Error::missing("note", id)),
            _ => Ok(()),
        }
    }
}
