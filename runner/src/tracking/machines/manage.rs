//! Lists, renames and merges machines.

use super::{Machine, Note};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::NoteId;
use crate::base::text::check_name;
use crate::tracking::Tracking;

impl Tracking {
    pub async fn machines(&self) -> Result<Vec<Machine>> {
        self.store.machines().await
    }

    pub async fn rename_machine(&self, name: &str, new_name: &str) -> Result<()> {
        check_name("`name`", new_name).map_err(Error::invalid)?;
        self.store.rename_machine(name, new_name).await?;
        self.queue.announce(Changed::Tracking);
        Ok(())
    }

    pub async fn merge_machine(&self, name: &str, into: &str) -> Result<()> {
        self.store.merge_machine(name, into).await?;
        self.queue.announce(Changed::Tracking);
        Ok(())
    }

    pub async fn notes(&self) -> Result<Vec<Note>> {
        self.store.notes(None).await
    }

    pub async fn remove_note(&self, id: NoteId) -> Result<()> {
        self.store.delete_note(id).await?;
        self.queue.announce(Changed::Tracking);
        Ok(())
    }
}
