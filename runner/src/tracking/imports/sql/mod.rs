//! Imported experiments in the database, and the journal of what each import has changed.

pub mod journal;
pub mod removal;
mod series;
pub mod stored;
pub mod write;
