//! Machines, and the dated notes about them.

pub(super) mod sql;
mod types;

pub use types::*;
