//! Turns summaries into answers.

mod answer;
mod ceilings;
mod compare;
mod context;
pub mod formats;
mod reports;
pub mod sql;
mod store;
mod tally;
mod types;

pub use answer::change;
pub use ceilings::{MeasuredCeiling, ceilings};
pub use compare::{CompareOptions, Noise, compare};
pub use reports::{CompareQuery, Reports};
pub use tally::Tally;
pub use types::*;

use crate::base::state::State;

/// What a report is set against, beyond its own experiment.
#[derive(Default)]
pub struct Context<'a> {
    pub against: Option<&'a Report>,
    pub noise: Noise,
    pub ceilings: Vec<MeasuredCeiling>,
}

impl Report {
    /// Fills in all that follows from the points' metrics.
    pub fn analyse(&mut self, surroundings: &Context) {
        context::add_scaling(self);
        context::add_outliers(self);
        ceilings::set_against(self, &surroundings.ceilings);
        compare::within(self, surroundings);
        self.answer = answer::of(self);
    }

    /// Its state once all its launches have run.
    pub fn final_state(&self) -> State {
        if self.points.iter().any(|point| point.state == State::Failed) {
            State::Failed
        } else {
            State::Passed
        }
    }

    pub fn exit_status(&self) -> u8 {
        match self.state {
            State::Failed | State::Cancelled => 1,
            _ => Gate::exit_status(self.gate),
        }
    }
}

impl Gate {
    pub fn exit_status(gate: Option<Self>) -> u8 {
        match gate {
            None | Some(Self::Passed) => 0,
            Some(Self::Failed) => 3,
            Some(Self::Undecided) => 4,
        }
    }
}

impl PointReport {
    pub fn primary(&self) -> Option<&MetricReport> {
        self.metrics.get(&self.primary_metric)
    }
}
