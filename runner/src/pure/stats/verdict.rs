//! From a ratio and its p to a word.

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};

use super::{ALPHA, Estimate, launches_for_gate};
use crate::base::limits;

/// Smaller differences are not worth a verdict, however sure.
pub const SMALLEST_EFFECT: f64 = 0.02;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Faster,
    Slower,
    Equivalent,
    Inconclusive,
}

/// A ratio turned so that more than 1 is worse.
pub fn slowdown(ratio: Estimate, better: Better) -> Estimate {
    if better == Better::Lower { ratio } else { ratio.inverse() }
}

/// `p` is corrected already. An interval within `margin` either way makes the sides equivalent.
pub fn verdict(slowdown: Estimate, p: f64, margin: f64) -> Verdict {
    let is_within = |end: Option<f64>| end.is_some_and(|end| end.ln().abs() <= margin.ln_1p());
    match slowdown.value {
        value if p <= ALPHA && value >= 1.0 + SMALLEST_EFFECT => Verdict::Slower,
        value if p <= ALPHA && value <= 1.0 / (1.0 + SMALLEST_EFFECT) => Verdict::Faster,
        _ if is_within(slowdown.low) && is_within(slowdown.high) => Verdict::Equivalent,
        _ => Verdict::Inconclusive,
    }
}

/// About how many launches a side would give a verdict, if the ratio stays as it is.
pub fn launches_to_decide(
    ratio: Estimate,
    launches: usize,
    margin: f64,
    comparisons: usize,
) -> Option<u32> {
    /// Shrinking the interval to just short of its goal would succeed half the time.
    const SAFETY: f64 = 2.0;
    let fewest = launches_for_gate(comparisons).max(launches as u32 + 1);
    let Some((low, high)) = ratio.low.zip(ratio.high) else { return Some(fewest.max(6)) };
    let size = ratio.value.ln().abs();
    let room =
        (margin.ln_1p() - size).max(if size >= SMALLEST_EFFECT.ln_1p() { size } else { 0.0 });
    let needed = (SAFETY * launches as f64 * ((high / low).ln() / 2.0 / room).powi(2)).ceil();
    (needed <= limits::LAUNCHES_PER_POINT.into()).then(|| fewest.max(needed as u32))
}
