//! The timeline: the changes of all series, grouped into entries by when they began, and ranked.
//!
//! Nothing here is stored. It is worked out from the series' [`changes`](super::changes) whenever
//! it is asked for, so it cannot disagree with their histories.

mod common;
mod entries;
mod grouping;
mod levels;
mod list;
mod sql;
mod step;
mod types;

pub use types::*;
