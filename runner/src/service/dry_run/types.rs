//! The answer of a dry run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::queue::Pruned;

/// What an action would do, if it were carried out now.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Consequences {
    /// What would be gone.
    pub removes: Vec<Consequence>,
    /// What depends on that, and what would become of it.
    pub dependents: Vec<Consequence>,
}

/// What an action would do to things of one kind.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Consequence {
    pub kind: ConsequenceKind,
    /// How many there are.
    pub count: usize,
    /// A sentence for people.
    pub text: String,
}

/// The kinds of things that an action can reach.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConsequenceKind {
    Experiments,
    Launches,
    Observations,
    Series,
    Alerts,
    Ceilings,
    Schedules,
    Machines,
    Launchers,
    Notes,
}

/// What pruning would drop.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PruningConsequences {
    #[serde(flatten)]
    pub pruned: Pruned,
    #[serde(flatten)]
    pub consequences: Consequences,
}

impl Consequences {
    /// Adds things that would be gone, unless there are none.
    pub(super) fn removal(&mut self, kind: ConsequenceKind, count: usize, text: String) {
        if count > 0 {
            self.removes.push(Consequence { kind, count, text });
        }
    }

    /// Adds things that depend on what would be gone, unless there are none.
    pub(super) fn dependent(&mut self, kind: ConsequenceKind, count: usize, text: String) {
        if count > 0 {
            self.dependents.push(Consequence { kind, count, text });
        }
    }
}
