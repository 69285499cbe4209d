//! The search that `[best]` asks for, and how far it has come. It is stored with the outline, so
//! fields may only be added, with defaults.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A search for the best of some axes, for each value of the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Search {
    /// The axes as `[best]` names them. Each sweep lists those that it has as `searched`.
    pub over: Vec<String>,
    /// The metric that decides. Null stands for each kernel's primary one.
    pub metric: Option<String>,
    /// The keys of the planned points that are never dropped, since the gate holds each of them
    /// against an earlier experiment.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub gated: BTreeSet<String>,
    /// The launchers whose `mpirun` is not Open MPI's, and so takes other flags.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub other_mpi_launchers: BTreeSet<String>,
    pub progress: SearchProgress,
}

/// What a search has decided so far. Points that are launched together are dropped together, so
/// all keys but those of `leaders` are of planned points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SearchProgress {
    /// The rounds that were added since the first, or since the last final.
    pub rounds: u32,
    /// The points that are clearly behind, or that no finalist needs.
    pub dropped: BTreeSet<String>,
    /// The points that are measured in fresh rounds, each with the number of its earlier launches.
    pub finalists: BTreeMap<String, u32>,
    /// The point that was ahead in each contest when its final began.
    pub leaders: Vec<Leader>,
}

/// The point that led its contest in one sweep.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Leader {
    pub sweep: usize,
    pub point: String,
}
