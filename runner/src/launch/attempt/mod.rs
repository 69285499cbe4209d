//! Carries out one launch, here or inside a scheduler's allocation.
//!
//! `run` tries a kernel or a `program` through the steps in `start`, and deals with each `setback`.
//! `group` is the way in. It has the points that are measured `together` share one launch.

mod group;
mod keep;
mod program;
mod run;
mod setback;
mod start;
mod together;

pub use group::run_group;
pub use run::Attempted;
pub use start::Memo;
pub use together::{Conditions, LastPoint};
