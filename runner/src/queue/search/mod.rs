//! The search for the best setting: which points go on, which are dropped, and when the final begins.
//!
//! It is pure. Each step weighs all launches so far again, so a point that was dropped comes back
//! if the leader turns out to have been lucky, or fails.

mod entrants;
mod step;

pub use step::{SearchStep, next_search_step};
