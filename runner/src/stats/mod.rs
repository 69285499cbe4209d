//! Medians, intervals and tests. `docs/statistics.md` explains them to users.

mod correction;
mod difference;
mod ranks;
mod summary;
mod verdict;

pub use correction::{benjamini_hochberg, launches_for_gate, smallest_p};
pub use difference::{Estimate, RatioTest, ratio, ratio_test, run_to_run_noise};
pub use summary::{LAUNCHES_FOR_INTERVAL, Summary, median, spread, summarize};
pub use verdict::{SMALLEST_EFFECT, Verdict, launches_to_decide, slowdown, verdict};

/// The share of false alarms that tests allow, and of misses that intervals allow.
pub const ALPHA: f64 = 0.05;

/// The standard deviations on each side of a normal 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The median distance between two draws of a standard normal.
pub const MEDIAN_JUMP: f64 = 0.9539;

#[cfg(test)]
pub mod draws;
#[cfg(test)]
mod tests;
