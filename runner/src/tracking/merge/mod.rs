//! Merges one machine into another, with its series, alerts and notes.

mod launchers;
mod pairs;
mod plan;
mod run;
mod sql;

pub use plan::MergePlan;
