//! Alerts: raising them, settling them by re-runs, and answering them.
//!
//! A file in `kinds` finds a symptom in one series. That is stored as a suspicion, and the
//! suspicions that began together make one alert.

mod answer;
mod confirm;
mod grouping;
mod kinds;
mod message;
mod raise;
mod rerun;
mod sql;
mod summary;
mod suspicion;
mod types;

pub use types::*;
