//! A schedule, as the API sends it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;

#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Scheduled {
    pub name: String,
    pub cron: String,
    pub zone: String,
    pub paused: bool,
    pub next_at: Moment,
    pub last_experiment: Option<ExperimentId>,
    /// Why it was not submitted when it was last due.
    pub error: Option<String>,
    pub source: String,
}
