//! Whether a change may pass, and the exit status that says so.
//!
//! A gate passes only on evidence: points were compared with a sound baseline and none was slower,
//! and every requirement was met. Whatever falls short of that is a [`Doubt`], and leaves the gate undecided.

use std::collections::HashSet;

use super::types::{
    CompareReport, Comparison, Gate, Report, RequirementReport, RequirementVerdict,
};
use crate::base::state::State;
use crate::experiment::plan::Compare;
use crate::stats::Verdict;

/// Why an experiment is no sound baseline. The text follows the experiment's name.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("has been deleted, or was not imported")]
    Missing,
    #[error("has results that are excluded")]
    Excluded,
    #[error("has failed points")]
    Failed,
    #[error("was cancelled")]
    Cancelled,
    #[error("has not ended")]
    Unfinished,
    #[error("repeats only a part of its sweep")]
    Partial,
}

/// What decides whether an experiment is a sound baseline.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Standing {
    pub state: State,
    pub excluded: bool,
    pub partial: bool,
}

impl Standing {
    /// Its gravest flaw, or `None` if it is sound.
    pub fn flaw(self) -> Option<Flaw> {
        match self.state {
            _ if self.excluded => Some(Flaw::Excluded),
            State::Failed => Some(Flaw::Failed),
            State::Cancelled | State::Dropped => Some(Flaw::Cancelled),
            State::Queued | State::Running | State::Paused => Some(Flaw::Unfinished),
            State::Passed => self.partial.then_some(Flaw::Partial),
        }
    }
}

/// A gap in the evidence. The texts are stored and archived, so they name no experiment by its id.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Doubt {
    #[error("not every point has passed")]
    CandidateIncomplete,
    #[error("the baseline {0}")]
    UnsoundBaseline(Flaw),
    #[error("the two have no point in common, since {cause}")]
    NoSharedPoint { cause: String },
    #[error("no point has its baseline in this experiment")]
    NoBaselinePoint,
    #[error("each point is compared with itself")]
    SelfComparison,
    #[error("`{kernel}` went from version {baseline} to {candidate}, and measures something else")]
    VersionChanged {
        kernel: String,
        baseline: u32,
        candidate: u32,
    },
    #[error("the baseline ran through the wrapper `{wrapper}`, and the candidate did not")]
    BaselineWrapped { wrapper: String },
    #[error("the candidate lacks {count} of the rows that the baseline printed, such as {label}")]
    RowsLost { count: usize, label: String },
    #[error(
        "the candidate's search dropped {count} of the points that the baseline measured, such as {label}"
    )]
    PointsDropped { count: usize, label: String },
    #[error("no shared point has the metric `{metric}`")]
    MetricUnmeasured { metric: String },
    #[error("`{metric}` cannot be compared at {label}, since {reason}")]
    NotComparable {
        metric: String,
        label: String,
        reason: String,
    },
    #[error(
        "with {candidate} against the baseline's {baseline} launches it could never trip, \
         and both need at least {needed} launches"
    )]
    TooFewLaunches {
        baseline: u32,
        candidate: u32,
        needed: u32,
    },
    #[error("the requirement on `{metric}` is undecided at {label}, since {reason}")]
    RequirementUndecided {
        metric: String,
        label: String,
        reason: String,
    },
}

/// Decides the gate, which exists only where `rules` have a threshold.
///
/// A slowdown that was shown fails it, whatever else is in doubt.
pub fn decide(rules: &Compare, comparisons: &[Comparison], doubts: &[Doubt]) -> Option<Gate> {
    rules.fail_if_slower?;
    if comparisons.iter().any(|comparison| comparison.trips_gate) {
        return Some(Gate::Failed);
    }
    let lacks_evidence = comparisons.is_empty() || !doubts.is_empty();
    let is_inconclusive = comparisons
        .iter()
        .any(|comparison| comparison.verdict == Verdict::Inconclusive);
    if lacks_evidence || (is_inconclusive && rules.fail_if_inconclusive) {
        Some(Gate::Undecided)
    } else {
        Some(Gate::Passed)
    }
}

/// Adds requirements to the gate that the comparisons came to, if they came to one.
///
/// A miss fails it, whatever else is in doubt. `is_complete` says that every point has passed.
pub fn with_requirements(
    by_comparisons: Option<Gate>,
    requirements: &[RequirementReport],
    is_complete: bool,
) -> Option<Gate> {
    let Some(worst) = requirements.iter().map(|report| report.verdict).min() else {
        return by_comparisons;
    };
    Some(match (by_comparisons, worst) {
        (Some(Gate::Failed), _) | (_, RequirementVerdict::Missed) => Gate::Failed,
        (None | Some(Gate::Passed), RequirementVerdict::Met) if is_complete => Gate::Passed,
        _ => Gate::Undecided,
    })
}

pub fn exit_status(state: State, gate: Option<Gate>) -> u8 {
    match (state, gate) {
        (State::Failed | State::Cancelled, _) => 1,
        (_, Some(Gate::Failed)) => 3,
        (_, Some(Gate::Undecided)) => 4,
        (_, Some(Gate::Passed) | None) => 0,
    }
}

impl Report {
    pub fn exit_status(&self) -> u8 {
        // A bisection without a culprit has left its question as open as an undecided gate.
        let bisection = self.outline.bisection.as_ref();
        let is_open = bisection.is_some_and(|bisection| bisection.culprits.is_empty());
        exit_status(self.state, self.gate.or(is_open.then_some(Gate::Undecided)))
    }

    /// The keys of the points whose comparisons or requirements keep its gate from passing.
    pub fn points_holding_up_gate(&self) -> HashSet<&String> {
        let mut keys = self.points_with_bad_comparisons();
        let mut unmatched_metrics = HashSet::new();
        for report in &self.requirements {
            match &report.point {
                _ if report.verdict == RequirementVerdict::Met => false,
                Some(key) => keys.insert(key),
                None => unmatched_metrics.insert(&report.metric),
            };
        }
        // Any point whose kernel has the metric might have given the row that is missing.
        for point in self.points.iter().map(|report| &report.point) {
            let kernel = self.outline.kernel(&point.kernel);
            let mut metrics = kernel.iter().flat_map(|kernel| &kernel.metrics);
            if metrics.any(|metric| unmatched_metrics.contains(&metric.name)) {
                keys.insert(&point.key);
            }
        }
        keys
    }

    fn points_with_bad_comparisons(&self) -> HashSet<&String> {
        let rules = self.outline.compare.as_ref();
        let Some(rules) = rules.filter(|rules| rules.fail_if_slower.is_some()) else {
            return HashSet::new();
        };
        let holds_up = |comparison: &&Comparison| {
            let is_untested = comparison.p.is_none();
            let is_inconclusive = comparison.verdict == Verdict::Inconclusive;
            comparison.trips_gate || is_untested || (is_inconclusive && rules.fail_if_inconclusive)
        };
        let comparisons = self.comparisons.iter().filter(holds_up);
        comparisons.map(|comparison| &comparison.point).collect()
    }
}

impl CompareReport {
    /// Without a gate, a comparison is only looked at, and so succeeds whatever it shows.
    pub fn exit_status(&self) -> u8 {
        match self.gate {
            Some(_) => exit_status(self.state, self.gate),
            None => 0,
        }
    }
}

/// Gives the gate that is shown in place of an experiment's state, if any.
///
/// Launches that all passed must not read as if a gate had that did not.
pub fn gate_in_place_of(state: State, gate: Option<Gate>) -> Option<Gate> {
    gate.filter(|&gate| state == State::Passed && gate != Gate::Passed)
}
