//! Dated notes, such as "firmware upgraded", which histories show.

use jiff::tz::TimeZone;

use super::types::{NewNote, Note};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::NoteId;
use crate::base::limits;
use crate::base::moment::Moment;
use crate::tracking::Tracking;
use crate::tracking::dates::{DateError, DateOrder, DateReader};

impl Tracking {
    /// Lists all notes, the oldest first.
    pub async fn notes(&self) -> Result<Vec<Note>> {
        self.store.notes(None).await
    }

    /// Adds a note, unless the same one is there already.
    pub async fn add_note(&self, note: NewNote) -> Result<Note> {
        check_remark("a note", &note.text)?;
        let at = match &note.date {
            Some(date) => read_local_date(date)?,
            None => Moment::now(),
        };
        let id = self
            .store
            .add_note(at, note.machine.as_deref(), &note.text)
            .await?;
        self.queue.announce(Changed::Tracking);
        Ok(Note {
            id,
            at,
            machine: note.machine,
            text: note.text,
        })
    }

    pub async fn remove_note(&self, id: NoteId) -> Result<()> {
        self.store.delete_note(id).await?;
        self.queue.announce(Changed::Tracking);
        Ok(())
    }
}

/// Refuses a note, or the reason for an exclusion, that is empty or too long.
pub fn check_remark(what: &str, text: &str) -> Result<()> {
    match text.trim().chars().count() {
        1..=limits::NOTE_CHARS => Ok(()),
        _ => Err(Error::invalid(format!(
            "{what} must have 1 to {} characters",
            limits::NOTE_CHARS
        ))),
    }
}

/// Reads a date in the service's time zone, unless it has its own.
fn read_local_date(text: &str) -> Result<Moment> {
    let reader = DateReader {
        zone: TimeZone::system(),
        order: DateOrder::shown_by(text),
    };
    reader.read(text).map_err(|error| match error {
        DateError::Ambiguous(_) => Error::invalid(format!("{error}: write it as 2026-03-25")),
        DateError::Unreadable(_) => Error::invalid(error.to_string()),
    })
}
