//! Puts the subjects together in one process, and holds what spans several of them.

mod catalog;
mod doctor;
mod dry_run;
mod health;
mod lifecycle;
mod reread;
mod types;

pub use dry_run::{Consequence, ConsequenceKind, Consequences, PruningConsequences};
pub use lifecycle::Service;
pub use types::*;
