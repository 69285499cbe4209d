//! Series and observations in the database.

mod list;
mod read;
pub mod write;
