//! From a ratio and its p to a word.

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};

use super::ranks::normal_z;
use super::{ALPHA, Estimate, Z, launches_for_gate};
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
    if better == Better::Lower {
        ratio
    } else {
        ratio.inverse()
    }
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

/// About how many launches a side would give a verdict four times in five, if the ratio is true.
///
/// `None` if that is more than a point may have.
pub fn launches_to_decide(
    ratio: Estimate,
    launches: usize,
    margin: f64,
    comparisons: usize,
) -> Option<u32> {
    /// A normal draw falls short of this four times in five.
    const POWER: f64 = 0.8416;
    let for_interval = ratio.low.zip(ratio.high).map_or(0.0, |(low, high)| {
        let (size, error) = (ratio.value.ln().abs(), (high / low).ln() / (2.0 * Z));
        let to_clear = |z: f64, room: f64| launches as f64 * ((z + POWER) * error / room).powi(2);
        let to_match = (size < margin.ln_1p()).then(|| to_clear(Z, margin.ln_1p() - size));
        // A lone difference must be this much surer to survive the correction.
        let to_differ = (size >= SMALLEST_EFFECT.ln_1p())
            .then(|| to_clear(normal_z(ALPHA / comparisons.max(1) as f64), size));
        to_match
            .into_iter()
            .chain(to_differ)
            .fold(f64::INFINITY, f64::min)
    });
    let fewest = launches_for_gate(comparisons).max(launches as u32 + 1);
    Some(fewest.max(for_interval.ceil() as u32)).filter(|&all| all <= limits::LAUNCHES_PER_POINT)
}
