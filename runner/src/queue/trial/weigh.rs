//! What the values of an old and a new build say about a step in their history.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::experiment::plan::Trial;
use crate::report::MeasuredPoint;
use crate::stats::{RatioTest, SMALLEST_EFFECT, ratio_test, summarize};

/// The names of a trial's two variants.
pub(super) const OLD: &str = "old";
pub(super) const NEW: &str = "new";

/// The rounds between two looks at a trial's values, and the most that it has.
pub(super) const ROUNDS_AT_ONCE: u32 = 10;
const MOST_ROUNDS: usize = 30;

/// It is stricter than usual, because the values are looked at up to three times.
const SIGNIFICANCE: f64 = 0.01;

/// A machine drifts by this much from day to day, which is no reason to blame it beside the code.
const USUAL_DRIFT: f64 = 0.05;

/// What made a change.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Blame {
    /// The new build shows the change, and the old one does not.
    Code,
    /// The two builds are the same, or perform alike.
    Machine,
    /// The builds differ, but by less than the change.
    Both,
}

/// What the passed launches of each build measured. Alerts store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialValues {
    pub old: Vec<f64>,
    pub new: Vec<f64>,
}

impl TrialValues {
    pub fn of(trial: &Trial, points: &[MeasuredPoint]) -> Self {
        let values_of = |side: &str| {
            let is_side = |measured: &&MeasuredPoint| {
                let point = &measured.point;
                point.variant.as_deref() == Some(side) && point.params == trial.params
            };
            let measured = points.iter().find(is_side);
            let metric = measured.and_then(|measured| measured.metrics.get(&trial.metric));
            metric.map_or(Vec::new(), |metric| metric.values.clone())
        };
        Self {
            old: values_of(OLD),
            new: values_of(NEW),
        }
    }

    /// Sets the new build against the old. `None` unless both have values, all above zero.
    pub fn test(&self) -> Option<RatioTest> {
        ratio_test(&self.old, &self.new)
    }

    /// Gives the rounds to add, while more could still settle the blame.
    pub fn rounds_wanted(&self, before: f64, after: f64) -> Option<u32> {
        let rounds = self.old.len().max(self.new.len());
        // A row that is printed only now and then might never reach its count.
        let is_whole =
            self.old.len() == self.new.len() && rounds.is_multiple_of(ROUNDS_AT_ONCE as usize);
        let can_go_on = self.test().is_some() && is_whole && rounds < MOST_ROUNDS;
        (can_go_on && self.blame(before, after).is_none()).then_some(ROUNDS_AT_ONCE)
    }

    /// Shares out a step from the level `before` to the level `after`, both above zero. `None` if
    /// the builds were neither shown to differ, nor to be too alike to explain the step.
    ///
    /// Only interleaved launches can blame the code, so no state of the machine is taken for it.
    pub fn blame(&self, before: f64, after: f64) -> Option<Blame> {
        // Sizes are logarithms, and count in the direction of the step.
        let direction = (after - before).signum();
        let size = |ratio: f64| direction * ratio.ln();
        let step = size(after / before);

        let RatioTest { ratio, p } = self.test()?;
        let of_code = size(ratio.value);
        let most_of_code = size(ratio.low?).max(size(ratio.high?));
        if p > SIGNIFICANCE || of_code < SMALLEST_EFFECT.ln_1p() {
            return (most_of_code < step / 2.0).then_some(Blame::Machine);
        }

        let (old_low, old_high) = summarize(&self.old)?.interval?;
        let least_move_of_old = size(old_low / before).min(size(old_high / before));
        let drift = USUAL_DRIFT.ln_1p();
        let has_old_moved = least_move_of_old > drift && step - of_code > drift;
        // The machine may have recovered since, which leaves most of the step unexplained.
        let is_mostly_unexplained = step - most_of_code > drift.max(step / 2.0);
        Some(if has_old_moved || is_mostly_unexplained {
            Blame::Both
        } else {
            Blame::Code
        })
    }
}
