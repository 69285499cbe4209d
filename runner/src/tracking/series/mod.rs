//! Series: one point's metric over time.

mod exclude;
mod history;
pub(super) mod identity;
pub(super) mod launchers;
mod list;
mod record;
pub(super) mod sql;
mod types;

pub(super) use record::{Addition, record};
pub use types::*;
