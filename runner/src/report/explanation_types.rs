//! Explanations, as reports give them. They are stored with their comparisons, so fields may only
//! be added, with defaults.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::stats::Estimate;

/// Where the time of a difference went. Its *points* are percentage points of the baseline's time:
/// they add up to 31 for a point that is 31% slower, and to -50 for one that takes half the time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Explanation {
    /// The size of the difference, followed by the `finding`.
    pub sentence: String,
    /// What the profiles show, or why they explain nothing, as a clause.
    pub finding: String,
    /// Null where the profiles explain nothing.
    pub cause: Option<Cause>,
    /// The MPI call in which the ranks communicate, or wait for the slow rank.
    pub call: Option<String>,
    /// Null unless the cause is `slow_rank`.
    pub slow_rank: Option<SlowRank>,
    /// The points of each cause. Null unless both sides have a profile.
    pub by_cause: Option<PointsByCause>,
    /// The same difference, split into computing and each MPI call.
    pub parts: Vec<Part>,
    /// The points that the profiles do not account for.
    pub unexplained: f64,
}

/// What makes most of a difference: `computing` on the ranks at large, a `slow_rank` for which the
/// others wait, or `communication`, which is time in MPI that the busiest rank spends too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Computing,
    SlowRank,
    Communication,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PointsByCause {
    pub computing: Estimate,
    /// Both its own extra computing, and the others' waiting for it.
    pub slow_rank: Estimate,
    pub communication: Estimate,
}

/// The rank for which the others wait, on the slower side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SlowRank {
    /// Null unless it is the same in three quarters of the launches, and likewise its `host`.
    pub rank: Option<u32>,
    pub host: Option<String>,
    /// Its seconds outside MPI, and the mean of the other ranks'.
    pub computing: f64,
    pub others_computing: f64,
}

/// Computing, one MPI call, or the small calls together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Part {
    /// `computing`, a call such as `MPI_Allreduce`, or `other MPI calls`.
    pub name: String,
    /// The seconds that the mean rank spends in it, as the median over the profiled launches.
    pub baseline: f64,
    pub candidate: f64,
    /// What it adds, with the 95% interval.
    pub points: Estimate,
    /// For a call that both sides make: how many times as often a rank of the candidate makes it.
    pub count_ratio: Option<f64>,
    /// The same for its bytes.
    pub bytes_ratio: Option<f64>,
}

/// The explanation of a bisection's culprit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CulpritExplanation {
    /// The culprit, as a place in the bisection's `culprits`.
    pub culprit: usize,
    #[serde(flatten)]
    pub explanation: Explanation,
}
