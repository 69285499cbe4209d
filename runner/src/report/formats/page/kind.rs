//! The kinds of table that a report has.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One of a report's tables.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    Requirements,
    Points,
    Scaling,
    Profiles,
    Comparisons,
    Explanations,
    Differences,
    Best,
    Probes,
    Culprits,
}

impl TableKind {
    /// Gives its name as `--table` takes it.
    pub fn name(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self).expect("no kind is hidden");
        value.get_name().into()
    }
}
