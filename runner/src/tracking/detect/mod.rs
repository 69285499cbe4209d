//! Finds where a history changed, and settles whether a suspected change is real.

mod change;
mod confirm;
mod fit;
mod grid;
mod history;
mod locate;
mod noise;
mod posterior;
mod prune;
#[cfg(test)]
mod tests;
mod values;

pub use change::{Change, Direction};
pub use confirm::{MOST_RERUNS, OBSERVATIONS_AFTER_DISMISSAL, Settled, settle, suspect};
pub use history::changes;
