//! Ends a launch before its `timeout`, where its job or the operator's cap leaves it less time.

use super::batch::{Event, Order};
use crate::base::units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scarcity {
    JobTime,
    NodeHours,
}

#[derive(Clone, Copy)]
pub struct Cutoff {
    pub seconds: f64,
    pub cause: Scarcity,
}

impl Cutoff {
    /// Lowers an order's timeout to the seconds that its job has left, or to those that the cap
    /// affords. Gives `None` if it is below both.
    pub fn impose(
        order: &mut Order,
        left_in_job: Option<f64>,
        affordable: Option<f64>,
    ) -> Option<Self> {
        let earliest = [
            (left_in_job, Scarcity::JobTime),
            (affordable, Scarcity::NodeHours),
        ]
        .into_iter()
        .filter_map(|(seconds, cause)| {
            Some(Self {
                seconds: seconds?,
                cause,
            })
        })
        .filter(|cutoff| cutoff.seconds < order.timeout)
        .min_by(|one, other| one.seconds.total_cmp(&other.seconds))?;
        order.timeout = earliest.seconds.max(0.0);
        Some(earliest)
    }

    /// Has a launch that ran into this cutoff say so, and tells whether it did.
    pub fn explain(self, event: &mut Event) -> bool {
        let Event::Finished { outcome, .. } = event else {
            return false;
        };
        if outcome.failure.is_none() || outcome.wall < self.seconds {
            return false;
        }
        let cause = match self.cause {
            Scarcity::JobTime => "its job may last no longer",
            Scarcity::NodeHours => "the operator's cap on node-hours was reached",
        };
        let time = units::duration(self.seconds.max(0.0));
        outcome.failure = Some(format!("it was stopped after {time}, since {cause}"));
        true
    }
}
