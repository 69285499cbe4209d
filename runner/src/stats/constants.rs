//! The level of confidence that all tests and intervals share, and figures of the normal distribution.

/// The share of false alarms that tests allow, and of misses that intervals allow.
pub const ALPHA: f64 = 0.05;

/// The standard deviations on each side of a normal 95% interval.
pub const Z: f64 = 1.959_963_984_540_054;

/// The median distance between two draws of a standard normal.
pub const MEDIAN_JUMP: f64 = 0.9539;
