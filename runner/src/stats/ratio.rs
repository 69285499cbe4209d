//! How many times larger one set of launches is than another, and how sure that is.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::constants::{ALPHA, MEDIAN_JUMP, Z};
use super::ranks::{mann_whitney, normal_p, outside_interval};
use super::summary::median;

/// A figure with its 95% interval, where there are launches enough for one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    /// A figure that is known without error.
    pub fn exactly(value: f64) -> Self {
        Self {
            value,
            low: Some(value),
            high: Some(value),
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            low: self.low.map(|low| low * factor),
            high: self.high.map(|high| high * factor),
        }
    }

    pub fn inverse(self) -> Self {
        Self {
            value: self.value.recip(),
            low: self.high.map(f64::recip),
            high: self.low.map(f64::recip),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RatioTest {
    /// The candidate over the baseline.
    pub ratio: Estimate,
    /// The two-sided p of the Mann–Whitney test, before any correction.
    pub p: f64,
}

/// Estimates the [`ratio`] and tests it. `None` unless both sides have values, all above zero.
pub fn ratio_test(baseline: &[f64], candidate: &[f64]) -> Option<RatioTest> {
    Some(RatioTest {
        ratio: ratio(baseline, candidate)?,
        p: mann_whitney(baseline, candidate),
    })
}

/// Estimates the Hodges–Lehmann ratio of the candidate over the baseline.
///
/// `None` unless both sides have values, all above zero.
pub fn ratio(baseline: &[f64], candidate: &[f64]) -> Option<Estimate> {
    let all_positive = baseline.iter().chain(candidate).all(|&value| value > 0.0);
    if baseline.is_empty() || candidate.is_empty() || !all_positive {
        return None;
    }
    let ratios = pairwise(baseline, candidate, |baseline, candidate| {
        candidate / baseline
    });
    if !ratios.iter().all(|ratio| ratio.is_normal()) {
        return None;
    }
    let geometric_mean = |lower: f64, upper: f64| lower * (upper / lower).sqrt();
    let outside = outside_interval(baseline.len(), candidate.len());
    Some(hodges_lehmann(ratios, outside, geometric_mean))
}

/// Tests two sides that have no ratio, because a value is zero or less.
///
/// What stands in for the ratio is one plus the Hodges–Lehmann shift over the size of the baseline's
/// median. It stops at zero, and is infinite for a rise from a median of zero. Both sides must have
/// values, all finite.
pub fn shift_test(baseline: &[f64], candidate: &[f64]) -> RatioTest {
    let size = median(baseline).unwrap_or_default().abs();
    let as_ratio = |shift: f64| {
        if shift == 0.0 {
            1.0
        } else {
            (1.0 + shift / size).max(0.0)
        }
    };
    let shifts = pairwise(baseline, candidate, |baseline, candidate| {
        candidate - baseline
    });
    let outside = outside_interval(baseline.len(), candidate.len());
    let shift = hodges_lehmann(shifts, outside, f64::midpoint);
    RatioTest {
        ratio: Estimate {
            value: as_ratio(shift.value),
            low: shift.low.map(as_ratio),
            high: shift.high.map(as_ratio),
        },
        p: mann_whitney(baseline, candidate),
    }
}

/// Estimates how much larger the candidate's values are than the baseline's. Both sides must have
/// values, all finite.
///
/// This is the Hodges–Lehmann shift. Sides that are too small for its interval get Welch's, around
/// the difference of their means, unless one has a single value.
pub fn shift(baseline: &[f64], candidate: &[f64]) -> Estimate {
    let outside = outside_interval(baseline.len(), candidate.len());
    if outside.is_none() && baseline.len() > 1 && candidate.len() > 1 {
        return welch(baseline, candidate);
    }
    let shifts = pairwise(baseline, candidate, |baseline, candidate| {
        candidate - baseline
    });
    hodges_lehmann(shifts, outside, f64::midpoint)
}

fn welch(baseline: &[f64], candidate: &[f64]) -> Estimate {
    let value = candidate.mean() - baseline.mean();
    let of_mean = |side: &[f64]| side.variance() / side.len() as f64;
    let variance = of_mean(baseline) + of_mean(candidate);
    let uncertainty = |side: &[f64]| of_mean(side).powi(2) / (side.len() - 1) as f64;
    let freedom = variance.powi(2) / (uncertainty(baseline) + uncertainty(candidate));
    // Sides without any scatter have no degrees of freedom, and need none.
    let reach = StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |distribution| {
        distribution.inverse_cdf(1.0 - ALPHA / 2.0) * variance.sqrt()
    });
    Estimate {
        value,
        low: Some(value - reach),
        high: Some(value + reach),
    }
}

/// Combines each value of the baseline with each of the candidate.
fn pairwise(baseline: &[f64], candidate: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let mut combined = Vec::with_capacity(baseline.len() * candidate.len());
    for &candidate_value in candidate {
        combined.extend(
            baseline
                .iter()
                .map(|&value| combine(value, candidate_value)),
        );
    }
    combined
}

/// Finds the median of `pairwise` values, with an interval that leaves `outside` beyond each end.
///
/// `mean` joins the two in the middle. There must be at least one value.
fn hodges_lehmann(
    mut pairwise: Vec<f64>,
    outside: Option<usize>,
    mean: impl Fn(f64, f64) -> f64,
) -> Estimate {
    let last = pairwise.len() - 1;
    let mut nth = |place: usize| *pairwise.select_nth_unstable_by(place, f64::total_cmp).1;
    Estimate {
        value: mean(nth(last / 2), nth(last.div_ceil(2))),
        low: outside.map(&mut nth),
        high: outside.map(|outside| nth(last - outside)),
    }
}

impl RatioTest {
    /// Allows for sides that were measured at different times, given the [`run_to_run_noise`].
    pub fn with_drift(self, noise: f64) -> Self {
        if noise <= 0.0 {
            return self;
        }
        // Both sides drift, each on its own.
        let drift = noise * SQRT_2;
        // The scatter between experiments includes that of their launches, so the wider one counts.
        let reach = (Z * drift).exp();
        let Estimate { value, low, high } = self.ratio;
        Self {
            ratio: Estimate {
                value,
                low: low.map(|low| low.min(value / reach)),
                high: high.map(|high| high.max(value * reach)),
            },
            p: self.p.max(normal_p(value.ln() / drift)),
        }
    }
}

/// Estimates the standard deviation of the logarithms of a series' values.
///
/// It works from the jumps between neighbours, so a step hardly disturbs it. It needs five values.
pub fn run_to_run_noise(history: &[f64]) -> Option<f64> {
    const FEWEST_JUMPS: usize = 4;
    /// A few jumps give a rough figure. Widened by this over their count, it keeps to 5% false alarms.
    const CAUTION: f64 = 2.0;
    let jumps: Vec<f64> = history
        .windows(2)
        .map(|pair| (pair[1] / pair[0]).ln().abs())
        .collect();
    if jumps.len() < FEWEST_JUMPS {
        return None;
    }
    Some(median(&jumps)? / MEDIAN_JUMP * (1.0 + CAUTION / jumps.len() as f64))
}
