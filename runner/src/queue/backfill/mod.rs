//! Backfills: one experiment for each commit of a range that has none yet.
//!
//! The queue holds all of their state, so asking for the same range again goes on with it.

mod order;
mod sql;
mod steer;
mod submit;
mod types;

pub use types::{Backfill, BackfilledCommit, CommitRange};
