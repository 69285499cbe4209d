//! Words how far a median is from its required limits.
//!
//! Far from a limit, a share of it says little: it runs into the millions on one side, and stays at
//! 100% on the other. A factor takes its place there. The dashboard's `marginText` does the same.

use itertools::chain;

use super::types::RequirementReport;
use crate::base::units::{figure, percent};

/// From this factor on, a margin is given as one.
const LEAST_FACTOR: f64 = 10.0;

impl RequirementReport {
    /// Words its margin for a table: `+4.2%`, `-20%`, `1720× too high`, `12.0× to spare`.
    pub fn margin_text(&self) -> Option<String> {
        let margin = self.margin?;
        let Some(factor) = self.large_factor() else {
            let sign = if margin > 0.0 { "+" } else { "" };
            return Some(format!("{sign}{}", percent(margin)));
        };
        let side = match self.broken_limit() {
            Some(limit) if self.median? > limit => "too high",
            Some(_) => "too low",
            None => "to spare",
        };
        Some(format!("{}× {side}", figure(factor)))
    }

    /// Words what it is missed by: `20%`, `a factor of 1720`.
    pub fn shortfall(&self) -> Option<String> {
        let share = percent(-self.margin?);
        Some(self.large_factor().map_or(share, as_factor))
    }

    fn broken_limit(&self) -> Option<f64> {
        let median = self.median?;
        let min = self.min.filter(|&min| median < min);
        min.or(self.max.filter(|&max| median > max))
    }

    /// Gives the factor between the median and the limit that it breaks, or else the nearer one,
    /// if that is large.
    fn large_factor(&self) -> Option<f64> {
        let median = self.median?;
        let factor_to = |limit: f64| {
            let ratio = median / limit;
            // A median of zero, or of the other sign, is no fraction of its limit.
            if ratio > 0.0 {
                ratio.max(ratio.recip())
            } else {
                -ratio
            }
        };
        let factor = match self.broken_limit() {
            Some(limit) => factor_to(limit),
            None => chain(self.min, self.max).map(factor_to).reduce(f64::min)?,
        };
        (factor.is_finite() && factor >= LEAST_FACTOR).then_some(factor)
    }
}

/// Words the least room that met requirements have: `4.2%`, `a factor of 12.0`.
pub fn room_to_spare(requirements: &[RequirementReport]) -> Option<String> {
    let factors = requirements.iter().map(RequirementReport::large_factor);
    if let Some(factors) = factors.collect::<Option<Vec<_>>>() {
        return factors.into_iter().reduce(f64::min).map(as_factor);
    }
    let margins = requirements.iter().filter_map(|report| report.margin);
    margins.reduce(f64::min).map(percent)
}

fn as_factor(factor: f64) -> String {
    format!("a factor of {}", figure(factor))
}
