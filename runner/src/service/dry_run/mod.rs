//! What a destructive action would remove, and what depends on that. Nothing here changes anything.
//!
//! The terminal and the dashboard show the same sentences, so those are written here.

mod experiments;
mod imports;
mod sql;
mod tracking;
mod types;

pub use types::*;
