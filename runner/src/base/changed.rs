//! What the service tells its listeners.

use serde::Serialize;

use super::ids::ExperimentId;

/// Tells listeners what to fetch again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "topic", content = "id", rename_all = "snake_case")]
pub enum Changed {
    Experiment(ExperimentId),
    /// Series, alerts, machines or notes.
    Tracking,
    Schedules,
}
