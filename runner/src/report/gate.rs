//! Whether comparisons let a change through, and the exit status that says so.

use super::types::{Comparison, Gate, Report};
use crate::base::state::State;
use crate::experiment::plan::Compare;
use crate::stats::Verdict;

/// Decides the gate. There is none without a threshold.
pub fn gate(comparisons: &[Comparison], rules: &Compare) -> Option<Gate> {
    rules.fail_if_slower?;
    let is_inconclusive = |comparison: &Comparison| comparison.verdict == Verdict::Inconclusive;
    let is_open = comparisons.is_empty() || comparisons.iter().any(is_inconclusive);
    if comparisons.iter().any(|comparison| comparison.trips_gate) {
        Some(Gate::Failed)
    } else if is_open && rules.fail_if_inconclusive {
        Some(Gate::Undecided)
    } else {
        Some(Gate::Passed)
    }
}

impl Report {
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
