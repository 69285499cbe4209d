//! What is left to do of an experiment that has not ended.

use std::cmp::Reverse;

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::settings::LauncherSettings;
use crate::launch::Batch;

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

impl Work {
    /// Sorting by this gives the order of turns: the highest priority first, and then the oldest.
    pub fn place_in_queue(&self) -> (Reverse<i32>, ExperimentId) {
        (Reverse(self.priority), self.id)
    }

    /// Whether it is running, and has nothing but another batch to do next on this machine.
    pub fn goes_on_at(&self, machine: &str) -> bool {
        let has_launches = self.machines.iter().any(|label| label == machine);
        let has_open_batch = self.batches.iter().any(|batch| batch.machine == machine);
        self.state == State::Running && !self.cancelling && has_launches && !has_open_batch
    }
}

/// A batch, with all that is stored when it is opened.
pub struct Claim {
    pub experiment: ExperimentId,
    pub machine: String,
    pub launcher: LauncherSettings,
    pub batch: Batch,
}

/// Launches that were handed to a launcher, and that it has not given back.
#[derive(Clone, serde::Deserialize)]
pub struct OpenBatch {
    pub tag: String,
    pub machine: String,
    pub launcher: LauncherSettings,
}
