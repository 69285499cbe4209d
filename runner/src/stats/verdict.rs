//! From a ratio and its p to a word.

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};

use super::constants::{ALPHA, Z};
use super::correction::launches_for_gate;
use super::ranks::normal_z;
use super::ratio::Estimate;
use crate::base::limits;

/// Smaller differences are not worth a verdict, however sure.
pub const SMALLEST_EFFECT: f64 = 0.02;

/// How a point stands to its baseline. `equivalent` means that any difference was shown to be small,
/// and `inconclusive` that neither a difference nor its absence was shown.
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

/// Turns a ratio so that more than 1 is worse.
pub fn slowdown(ratio: Estimate, better: Better) -> Estimate {
    if better == Better::Lower {
        ratio
    } else {
        ratio.inverse()
    }
}

/// Gives the verdict on a `slowdown`, whose `p` must be corrected already.
///
/// An interval within `margin` either way makes the sides equivalent.
pub fn verdict(slowdown: Estimate, p: f64, margin: f64) -> Verdict {
    let is_within = |end: Option<f64>| end.is_some_and(|end| end.ln().abs() <= margin.ln_1p());
    match slowdown.value {
        value if p <= ALPHA && value >= 1.0 + SMALLEST_EFFECT => Verdict::Slower,
        value if p <= ALPHA && value <= 1.0 / (1.0 + SMALLEST_EFFECT) => Verdict::Faster,
        _ if is_within(slowdown.low) && is_within(slowdown.high) => Verdict::Equivalent,
        _ => Verdict::Inconclusive,
    }
}

/// Estimates how many launches a side would give a verdict four times in five, if the ratio is true.
///
/// `None` if that is more than a point may have.
pub fn launches_to_decide(
    ratio: Estimate,
    launches: usize,
    margin: f64,
    comparisons: usize,
) -> Option<u32> {
    let growth = match (ratio.low, ratio.high) {
        (Some(low), Some(high)) => {
            let standard_error = (high / low).ln() / (2.0 * Z);
            growth_to_decide(ratio.value.ln().abs(), standard_error, margin, comparisons)
        }
        _ => 0.0,
    };
    let needed = ((launches as f64 * growth).ceil() as u32)
        .max(launches_for_gate(comparisons))
        .max(launches as u32 + 1);
    (needed <= limits::LAUNCHES_PER_POINT).then_some(needed)
}

/// By what factor the launches must grow to show either equivalence or a difference.
///
/// `effect` and its `standard_error` are logarithms. The factor is infinite if neither can be shown.
fn growth_to_decide(effect: f64, standard_error: f64, margin: f64, comparisons: usize) -> f64 {
    /// A normal draw falls short of this four times in five.
    const POWER: f64 = 0.8416;
    let growth_to_clear = |z: f64, room: f64| ((z + POWER) * standard_error / room).powi(2);
    let mut growth = f64::INFINITY;
    if effect < margin.ln_1p() {
        growth = growth_to_clear(Z, margin.ln_1p() - effect);
    }
    if effect >= SMALLEST_EFFECT.ln_1p() {
        // A lone difference must be this much surer to survive the correction.
        let z = normal_z(ALPHA / comparisons.max(1) as f64);
        growth = growth.min(growth_to_clear(z, effect));
    }
    growth
}
