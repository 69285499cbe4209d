//! Run by run: when to suspect a change, and when fresh values settle it.

use ranksweep_protocol::Better;

use super::{SHORTEST, changes, quantile, scaled};

/// The most fresh values that a suspicion may ask for.
pub const MOST_RERUNS: usize = 5;
const FEWEST_RERUNS: usize = 3;

/// The smallest step worth an alert, on the log scale.
const SMALLEST_STEP: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settled {
    Confirmed,
    Dismissed,
    /// It needs another fresh value.
    Open,
}

/// Where a new level may have started. `values` are those since the last confirmed change.
pub fn suspect(values: &[f64], better: Better) -> Option<usize> {
    let found = changes(&values.iter().copied().map(Some).collect::<Vec<_>>(), better);
    let logs = scaled(values, better);
    let stands_out = |start: usize| {
        start + 1 >= SHORTEST && Band::of(&logs[..start]).excludes(quantile(&logs[start..], 0.5))
    };
    let last = values.len().checked_sub(1)?;
    found
        .last()
        .map(|change| change.index)
        .into_iter()
        .chain([last])
        .find(|&start| stands_out(start))
}

/// `before` is the old level, `suspects` raised the suspicion, and `fresh` were measured after that.
pub fn settle(before: &[f64], suspects: &[f64], fresh: &[f64], better: Better) -> Settled {
    if before.is_empty() || suspects.is_empty() {
        return Settled::Dismissed;
    }
    let logs = scaled(&[before, suspects, fresh].concat(), better);
    let (before, rest) = logs.split_at(before.len());
    let (suspects, fresh) = rest.split_at(suspects.len());
    let band = Band::of(before);
    let is_up = quantile(suspects, 0.5) > band.level;
    let agreeing = fresh
        .iter()
        .filter(|&&value| band.excludes(value) && (value > band.level) == is_up)
        .count();
    match (agreeing, fresh.len() - agreeing) {
        (_, 2..) | (0, 1) => Settled::Dismissed,
        (FEWEST_RERUNS.., 0) | (4.., 1) => Settled::Confirmed,
        _ => Settled::Open,
    }
}

/// Where a level's values usually lie.
struct Band {
    level: f64,
    below: f64,
    above: f64,
}

impl Band {
    fn of(logs: &[f64]) -> Self {
        let level = quantile(logs, 0.5);
        let widening = 2.0 + 10.0 / logs.len() as f64;
        let reach =
            |share: f64| ((quantile(logs, share) - level).abs() * widening).max(SMALLEST_STEP);
        Self { level, below: reach(0.1), above: reach(0.9) }
    }

    fn excludes(&self, value: f64) -> bool {
        !(self.level - self.below..=self.level + self.above).contains(&value)
    }
}
