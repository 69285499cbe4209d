//! The arguments of the commands that start experiments or look into their launches.

use clap::Args;

use super::common::{ExperimentFile, ReportOptions};
use crate::base::ids::{ExperimentId, LaunchId};

#[derive(Args)]
pub struct BisectArguments {
    #[command(flatten)]
    pub file: ExperimentFile,
    /// A revision from before the change
    pub good: String,
    /// A later revision, which has the change
    pub bad: String,
    /// Use at most this many launches [default: 1000]
    #[arg(long, value_name = "N")]
    pub max_launches: Option<u32>,
    /// Print the bisection's id, and run it in the background
    #[arg(long)]
    pub detach: bool,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(Args)]
pub struct RerunArguments {
    /// The experiment to run again
    pub id: ExperimentId,
    /// Run only the points that failed, with their baselines
    #[arg(long)]
    pub failed: bool,
    /// Wait for its end even when a server runs it
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(Args)]
pub struct LogsArguments {
    /// The experiment's id
    pub id: ExperimentId,
    /// Print only the launches of the point with this key
    #[arg(long, value_name = "KEY")]
    pub point: Option<String>,
    /// Print only this launch
    #[arg(long, value_name = "ID")]
    pub launch: Option<LaunchId>,
    /// Print only the launches that failed
    #[arg(long)]
    pub failed: bool,
    /// Print the profiled launches instead of the timed ones
    #[arg(long)]
    pub profiled: bool,
}
