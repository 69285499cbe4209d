//! Series: one point's metric over time.

mod history;
pub(super) mod observations;
mod sql;
mod types;

pub use observations::Seen;
pub use types::*;
