//! Puts the subjects together in one process, and holds what spans several of them.

mod catalog;
mod doctor;
mod health;
mod lifecycle;
mod reread;
mod types;

pub use lifecycle::Service;
pub use types::*;
