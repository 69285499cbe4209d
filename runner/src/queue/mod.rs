//! Submitting experiments, dispatching their launches, and deciding what to launch next.
//!
//! The way in is `prepare` (text to plan), then `submit`; `rerun` starts from a stored plan instead.
//! From there `dispatch` starts what `turns` chooses: a `batch` of launches, or `conclude`, which
//! acts on the `decision` of what comes next. `control` holds what users do to an experiment.

mod age;
mod agenda;
mod assess;
pub mod backfill;
mod batch;
mod bisection;
mod browse;
mod budget;
mod check;
mod conclude;
mod control;
pub mod decision;
pub mod dispatch;
mod fit;
mod freeze;
mod kept_files;
mod namesakes;
mod prepare;
mod programs;
mod removal;
mod reproduce;
mod rerun;
mod revisions;
mod search;
mod shared;
pub mod sql;
mod store;
mod submission;
mod submit;
mod together;
mod trial;
mod turns;
mod types;
mod uncommitted;
mod upgrade;
mod watch;
mod work;

pub use bisection::{BisectionQuery, StoredTarget};
pub use conclude::Historian;
pub use kept_files::{LaunchFile, LaunchFileList};
pub use revisions::{COMMIT_LABEL, Submitter};
pub use shared::{Queue, Role};
pub use submission::{NewExperiment, NewPoint};
pub use trial::{Blame, EarlierBuild, TrialTarget, TrialValues};
pub use types::*;
pub use watch::Until;
