//! What a search for the best setting has found.
//!
//! A `contest` is the points that differ only in what is searched. `winners` decides each from its
//! fresh rounds, `paste` writes the winning settings out, and `answer` words it all.

pub mod answer;
mod contest;
mod paste;
mod winners;

pub use contest::{Contest, contests};
pub use winners::winners;
