//! Ends a launch before its `timeout`, where its job or the operator's cap leaves it less time.

use std::time::Instant;

use super::batch::Event;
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

/// The time that launches may take between them.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// When the seconds began to count.
    pub since: Instant,
    /// The seconds that their job has.
    pub in_job: Option<f64>,
    /// The seconds that the cap affords.
    pub affordable: Option<f64>,
}

impl Allowance {
    /// The cutoff for a launch that starts now, unless its `timeout` comes first.
    pub fn cutoff(self, timeout: f64) -> Option<Cutoff> {
        let elapsed = self.since.elapsed().as_secs_f64();
        [
            (self.in_job, Scarcity::JobTime),
            (self.affordable, Scarcity::NodeHours),
        ]
        .into_iter()
        .filter_map(|(seconds, cause)| {
            let seconds = (seconds? - elapsed).max(0.0);
            Some(Cutoff { seconds, cause })
        })
        .filter(|cutoff| cutoff.seconds < timeout)
        .min_by(|one, other| one.seconds.total_cmp(&other.seconds))
    }
}

impl Cutoff {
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
        let time = units::duration(self.seconds);
        outcome.failure = Some(format!("it was stopped after {time}, since {cause}"));
        true
    }
}
