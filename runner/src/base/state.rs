//! Where an experiment, a point or a launch stands.

use serde::{Deserialize, Serialize};

/// Where an experiment, a point or a launch stands.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    sqlx::Type,
    strum::Display,
    strum::EnumString,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    /// Of experiments only: passed over by the queue until resumed.
    Paused,
    Passed,
    Failed,
    Cancelled,
    /// Of points only: a search for the best has left it behind. Nothing is judged on its figures.
    Dropped,
}

impl State {
    /// Whether it has ended, so that nothing more of it will run.
    pub fn is_final(self) -> bool {
        matches!(
            self,
            Self::Passed | Self::Failed | Self::Cancelled | Self::Dropped
        )
    }
}
