//! Carries out one launch, here or inside a scheduler's allocation.
//!
//! `run` tries a kernel or a `program` through the steps in `start`, and deals with each `setback`.

mod keep;
mod program;
mod run;
mod setback;
mod start;

pub use run::{Attempted, run};
pub use start::Memo;
