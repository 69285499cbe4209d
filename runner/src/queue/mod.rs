//! Submitting experiments, dispatching their launches, and deciding what to launch next.

mod batch;
mod conclude;
mod control;
pub mod dispatch;
mod shared;
pub mod sql;
mod store;
mod submit;
mod types;

pub use conclude::Historian;
pub use control::Until;
pub use shared::{Queue, Role};
pub use sql::experiments::{NewExperiment, NewPoint};
pub use sql::work::{OpenBatch, Work};
pub use types::*;
