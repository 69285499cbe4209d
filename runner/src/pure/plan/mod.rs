//! Expands a spec into the points to launch.

mod types;

pub use types::*;
