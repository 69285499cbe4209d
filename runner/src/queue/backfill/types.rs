//! A backfill, as the API takes and sends it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::base::text::{clip, plain};
use crate::experiment::spec::DEFAULT_REVISION;
use crate::report::Gate;

/// The commits after one revision, up to another.
pub struct CommitRange {
    pub after: String,
    pub up_to: String,
}

impl CommitRange {
    /// Reads `A..B`. As in git, `A..` ends at `HEAD`.
    pub fn parse(text: &str) -> Result<Self> {
        let ends = text.trim().split_once("..");
        let ends = ends.filter(|(after, up_to)| !after.is_empty() && !up_to.starts_with('.'));
        let Some((after, up_to)) = ends else {
            return Err(Error::invalid(format!(
                "`commits` must be two revisions with two dots between them, the older first, \
                 such as v1.0..main or HEAD~30..HEAD, not `{}`",
                clip(&plain(text), 80)
            )));
        };
        let up_to = if up_to.is_empty() {
            DEFAULT_REVISION
        } else {
            up_to
        };
        Ok(Self {
            after: after.into(),
            up_to: up_to.into(),
        })
    }
}

/// The experiments that measure a range of commits.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Backfill {
    /// In git's order, the oldest first.
    pub commits: Vec<BackfilledCommit>,
    /// What the reader should know of the plan, such as uncommitted changes.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BackfilledCommit {
    /// The full hash.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    pub experiment: ExperimentId,
    /// The state of that experiment.
    pub state: State,
    /// Null without a gate, and until the experiment has ended.
    pub gate: Option<Gate>,
    /// Whether it had been measured already.
    pub skipped: bool,
}
