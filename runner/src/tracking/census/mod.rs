//! Counts for the metrics endpoint.

mod sql;

pub use sql::Count;
