//! Puts the subjects together in one process, and holds what spans several of them.

mod doctor;
mod lifecycle;
mod reread;
mod types;

pub use lifecycle::Service;
pub use types::*;
