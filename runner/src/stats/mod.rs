//! Medians, intervals and tests. `docs/statistics.md` explains them to users.

mod constants;
mod correction;
#[cfg(test)]
pub mod draws;
mod race;
mod ranks;
mod ratio;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

pub use constants::{ALPHA, MEDIAN_JUMP};
pub use correction::{benjamini_hochberg, can_trip, launches_for_gate, smallest_p};
pub use race::Race;
pub use ratio::{Estimate, RatioTest, ratio, ratio_test, run_to_run_noise, shift, shift_test};
pub use summary::{LAUNCHES_FOR_INTERVAL, Summary, median, spread, summarize};
pub use verdict::{SMALLEST_EFFECT, Verdict, launches_to_decide, slowdown, verdict};
