//! Finds where a history changed, and weighs whether a change is real.

mod change;
mod confirm;
mod fit;
mod grid;
mod history;
mod locate;
mod noise;
mod posterior;
mod prune;
mod retest;
mod runs;
#[cfg(test)]
mod tests;
mod values;

pub use change::{Change, Direction};
pub use confirm::MOST_RERUNS;
pub use history::changes;
pub use runs::{Run, Runs};
