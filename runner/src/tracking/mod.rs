//! Histories of results, the changes in them, and who is told.

pub mod alerts;
pub mod archive;
pub mod census;
pub mod detect;
mod historian;
pub mod imports;
pub mod machines;
pub mod schedules;
pub mod series;
mod shared;
mod store;
pub mod webhooks;

pub use shared::Tracking;
