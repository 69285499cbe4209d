//! A median and its interval, which assume nothing of how the values are distributed.

use super::constants::ALPHA;

/// With fewer values, even the whole range misses the true median more than 5% of the time.
pub const LAUNCHES_FOR_INTERVAL: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub median: f64,
    /// Holds the true median at least 95% of the time.
    pub interval: Option<(f64, f64)>,
}

impl Summary {
    /// Whether the interval lies within this fraction of the median, either way.
    pub fn is_within(&self, precision: f64) -> bool {
        let margin = precision * self.median.abs();
        self.interval
            .is_some_and(|(low, high)| self.median - low <= margin && high - self.median <= margin)
    }
}

/// Finds the median and its interval. `None` if there are no values, or one is not finite.
pub fn summarize(values: &[f64]) -> Option<Summary> {
    if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.len() - 1;
    Some(Summary {
        median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
        interval: outside_interval(sorted.len())
            .map(|outside| (sorted[outside], sorted[last - outside])),
    })
}

pub fn median(values: &[f64]) -> Option<f64> {
    summarize(values).map(|summary| summary.median)
}

/// A standard deviation that outliers do not disturb, from the median absolute deviation.
pub fn spread(values: &[f64]) -> Option<f64> {
    /// The median absolute deviation of a standard normal.
    const MEDIAN_DEVIATION: f64 = 0.674_489_750_196_081_7;
    let centre = median(values)?;
    let deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
    Some(median(&deviations)? / MEDIAN_DEVIATION)
}

/// How many of `count` sorted values lie beyond each end of the interval.
///
/// The number below the true median is binomial. Logarithms keep its terms from underflowing.
fn outside_interval(count: usize) -> Option<usize> {
    let mut log_term = count as f64 * 0.5f64.ln();
    let mut tail = 0.0;
    for below in 0..count {
        tail += log_term.exp();
        if tail > ALPHA / 2.0 {
            return below.checked_sub(1);
        }
        log_term += ((count - below) as f64 / (below + 1) as f64).ln();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_ranks(count: u32) -> Summary {
        summarize(&(1..=count).rev().map(f64::from).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn intervals_take_the_tabulated_ranks() {
        assert_eq!(
            of_ranks(5),
            Summary {
                median: 3.0,
                interval: None
            }
        );
        assert_eq!(
            of_ranks(6),
            Summary {
                median: 3.5,
                interval: Some((1.0, 6.0))
            }
        );
        for (count, low) in [(8, 1), (9, 2), (10, 2), (20, 6), (100, 40), (1000, 469)] {
            let ranks = (f64::from(low), f64::from(count + 1 - low));
            assert_eq!(of_ranks(count).interval, Some(ranks), "{count}");
        }
    }

    #[test]
    fn what_is_missing_has_no_median() {
        assert_eq!(summarize(&[]), None);
        assert_eq!(summarize(&[1.0, f64::NAN, 2.0]), None);
    }

    #[test]
    fn precision_holds_on_both_sides_and_needs_an_interval() {
        let summary = Summary {
            median: 100.0,
            interval: Some((99.0, 104.0)),
        };
        assert!(summary.is_within(0.04) && !summary.is_within(0.03));
        assert!(
            !Summary {
                interval: None,
                ..summary
            }
            .is_within(1.0)
        );
    }
}
