//! Alerts: raising them, settling them by re-runs, and answering them.

mod confirm;
mod raise;
mod sql;
mod types;

pub use types::*;
