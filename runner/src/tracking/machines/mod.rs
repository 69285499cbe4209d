//! Machines, and the dated notes about them.

mod manage;
mod notes;
pub(super) mod sql;
mod types;

pub(super) use notes::check_remark;
pub use types::*;
