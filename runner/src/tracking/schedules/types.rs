//! A schedule, as the API sends it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;

/// An experiment that recurs.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Scheduled {
    /// The name of its experiment.
    pub name: String,
    /// When it is due, as a cron expression.
    pub cron: String,
    /// The time zone of `cron`.
    pub zone: String,
    /// Whether it also measures the commits that came between two of its turns.
    #[serde(default)]
    pub every_commit: bool,
    pub paused: bool,
    /// When it is next due.
    pub next_at: Moment,
    /// The experiment that it last submitted.
    pub last_experiment: Option<ExperimentId>,
    /// Why it was not submitted when it was last due, or why commits were left out then.
    pub error: Option<String>,
    /// The experiment's TOML.
    pub source: String,
    /// Whether the data folder's owner saved it, which frees it from what a token may choose.
    #[serde(skip)]
    pub is_from_owner: bool,
    /// The name of the schedule that it has replaced, in the answer to the request that did so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[sqlx(skip)]
    pub replaced: Option<String>,
}

/// Which schedule a new one takes the place of.
#[derive(Clone, Copy)]
pub enum Replacing<'a> {
    /// The one that has its name, if there is any.
    Namesake,
    /// None: its name must be free.
    Nothing,
    /// The one with this name, which the new one need not keep.
    Named(&'a str),
}
