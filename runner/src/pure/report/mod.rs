//! Turns summaries into answers.

mod types;

pub use types::*;
