//! A step from one level to another, and its size.

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::stats::{median, ratio};

/// The most values on each side of a change that its size is taken from.
const SIDE: usize = 50;

/// A step in a history, from one level to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    /// The place in the history of the first value of the new level.
    pub index: usize,
    /// The median of the old level.
    pub before: f64,
    /// The median of the new level.
    pub after: f64,
    /// After over before. Null unless both levels are above zero.
    pub ratio: Option<f64>,
    /// The lower end of the ratio's 95% interval.
    pub low: Option<f64>,
    /// The upper end of the ratio's 95% interval.
    pub high: Option<f64>,
    pub direction: Direction,
}

/// Whether a change is for the worse or for the better, whichever way its metric counts.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Direction {
    Slower,
    Faster,
}

impl Change {
    /// Sizes the step between the values `before` and `after` it. Neither may be empty.
    pub fn between(index: usize, before: &[f64], after: &[f64], better: Better) -> Self {
        let before = &before[before.len().saturating_sub(SIDE)..];
        let after = &after[..after.len().min(SIDE)];
        let estimate = ratio(before, after);
        let old_level = median(before).unwrap_or_default();
        let new_level = median(after).unwrap_or_default();
        let has_risen = new_level > old_level;
        let direction = if has_risen == (better == Better::Lower) {
            Direction::Slower
        } else {
            Direction::Faster
        };
        Self {
            index,
            before: old_level,
            after: new_level,
            ratio: estimate.map(|estimate| estimate.value),
            low: estimate.and_then(|estimate| estimate.low),
            high: estimate.and_then(|estimate| estimate.high),
            direction,
        }
    }

    /// How many times worse the new level is: below 1 for an improvement.
    pub fn badness(&self) -> Option<f64> {
        let ratio = self.ratio?;
        let higher_is_worse = (ratio > 1.0) == (self.direction == Direction::Slower);
        Some(if higher_is_worse {
            ratio
        } else {
            ratio.recip()
        })
    }
}
