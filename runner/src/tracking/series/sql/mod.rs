//! Series and observations in the database.

pub mod dating;
mod exclusions;
pub mod launchers;
mod list;
mod read;
pub mod write;
