//! The outside world: SQLite, processes, schedulers and file formats.

pub mod dashboard;

pub mod export;

pub mod launcher;

pub mod process;

pub mod store;
