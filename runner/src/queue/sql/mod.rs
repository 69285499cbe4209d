//! The queue's SQL.

pub mod experiments;
mod launches;
pub mod machines;
mod prune;
pub mod results;
pub mod work;
