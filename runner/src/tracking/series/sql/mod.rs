//! Series and observations in the database.

mod exclusions;
pub mod launchers;
mod list;
mod read;
pub mod write;
