//! Series: one point's metric over time.

pub(super) mod coordinates;
mod dating;
mod exclude;
mod history;
pub(super) mod identity;
pub(super) mod launchers;
mod list;
mod record;
mod siblings;
pub(super) mod sql;
pub(super) mod standing;
mod types;

pub(super) use record::{Addition, record, record_points};
pub use types::*;
