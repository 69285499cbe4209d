//! The outside world: SQLite, processes, schedulers and file formats.

pub mod catalog;
pub mod embedded;
pub mod export;
pub mod folder;
pub mod launcher;
pub mod process;
pub mod store;
pub mod webhook;
