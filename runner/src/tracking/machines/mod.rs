//! Machines, and the dated notes about them.

mod manage;
pub(super) mod sql;
mod types;

pub use types::*;
