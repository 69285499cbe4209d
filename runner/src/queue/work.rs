//! What is left to do of an experiment that has not ended.

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::settings::LauncherSettings;

#[derive(sqlx::FromRow)]
pub struct Work {
    pub id: ExperimentId,
    pub uid: String,
    pub state: State,
    pub priority: i32,
    /// Whether it is to end as cancelled, once its processes have gone.
    pub cancelling: bool,
    pub not_before: Moment,
    /// The machines on which it has launches queued.
    #[sqlx(json)]
    pub machines: Vec<String>,
    #[sqlx(json)]
    pub batches: Vec<OpenBatch>,
}

/// Launches that were handed to a launcher, and that it has not given back.
#[derive(Clone, serde::Deserialize)]
pub struct OpenBatch {
    pub tag: String,
    pub machine: String,
    pub launcher: LauncherSettings,
}
