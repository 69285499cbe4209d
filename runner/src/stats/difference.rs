//! How two sets of launches differ.

use serde::{Deserialize, Serialize};

use super::ranks::{mann_whitney, normal_p, outside_interval};
use super::{MEDIAN_JUMP, Z, median};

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
    /// The Hodges–Lehmann ratio of the candidate over the baseline.
    pub ratio: Estimate,
    pub p: f64,
}

/// `None` unless both sides have values, all above zero.
pub fn ratio_test(baseline: &[f64], candidate: &[f64]) -> Option<RatioTest> {
    Some(RatioTest {
        ratio: ratio(baseline, candidate)?,
        p: mann_whitney(baseline, candidate),
    })
}

/// The ratio of a [`ratio_test`], without the cost of its test.
pub fn ratio(baseline: &[f64], candidate: &[f64]) -> Option<Estimate> {
    if !baseline.iter().chain(candidate).all(|&value| value > 0.0) {
        return None;
    }
    let mut ratios: Vec<f64> = candidate
        .iter()
        .flat_map(|over| baseline.iter().map(move |under| over / under))
        .collect();
    let last = ratios
        .len()
        .checked_sub(1)
        .filter(|_| ratios.iter().all(|ratio| ratio.is_normal()))?;
    let mut nth = |place: usize| *ratios.select_nth_unstable_by(place, f64::total_cmp).1;
    let (lower, upper) = (nth(last / 2), nth(last.div_ceil(2)));
    let outside = outside_interval(baseline.len(), candidate.len());
    let (low, high) = outside
        .map(|outside| (nth(outside), nth(last - outside)))
        .unzip();
    Some(Estimate {
        value: lower * (upper / lower).sqrt(),
        low,
        high,
    })
}

impl RatioTest {
    /// Allows for sides that were measured at different times, given the [`run_to_run_noise`].
    pub fn with_drift(self, noise: f64) -> Self {
        let (Estimate { value, low, high }, drift) = (self.ratio, noise * std::f64::consts::SQRT_2);
        if drift <= 0.0 {
            return self;
        }
        // A run's scatter includes that of its launches, so the wider of the two counts.
        let reach = (Z * drift).exp();
        let ratio = Estimate {
            value,
            low: low.map(|low| low.min(value / reach)),
            high: high.map(|high| high.max(value * reach)),
        };
        Self {
            ratio,
            p: self.p.max(normal_p(value.ln() / drift)),
        }
    }
}

/// The standard deviation of the logarithms of a series' values, which its steps hardly disturb.
pub fn run_to_run_noise(history: &[f64]) -> Option<f64> {
    const FEWEST_JUMPS: usize = 4;
    /// A few jumps give a rough figure. Widened by this over their count, it keeps to 5% false alarms.
    const CAUTION: f64 = 2.0;
    let jumps: Vec<f64> = history
        .windows(2)
        .map(|pair| (pair[1] / pair[0]).ln().abs())
        .collect();
    let typical = median(&jumps).filter(|_| jumps.len() >= FEWEST_JUMPS)?;
    Some(typical / MEDIAN_JUMP * (1.0 + CAUTION / jumps.len() as f64))
}
