//! What ranksweep needs of a batch scheduler.

use std::path::Path;

use futures_util::future::BoxFuture;

use crate::experiment::plan::SiteHost;
use crate::experiment::settings::LauncherSettings;
use crate::launch::process::Environment;

#[derive(Debug, thiserror::Error)]
pub enum SchedulerError {
    /// The scheduler did not answer. What was asked may have been done all the same.
    #[error("{0}")]
    Unreachable(String),
    /// It answered no, or its command cannot be run.
    #[error("{0}")]
    Refused(String),
}

pub type Answer<'a, T> = BoxFuture<'a, Result<T, SchedulerError>>;

/// A scheduler's commands. Each runs with `env` added, since the commands may come from a module.
///
/// Jobs are known by their names, which are stored before they are submitted. An id could be lost
/// with a service that dies during the submission.
pub trait Scheduler: Send + Sync {
    /// What messages call it.
    fn name(&self) -> &'static str;

    /// Submits a job, and gives its id.
    fn submit<'a>(&self, submission: &'a Submission, env: &'a Environment) -> Answer<'a, String>;

    /// Says how a job is doing. Gives `None` once it is forgotten, or if it never existed.
    fn status<'a>(&self, job_name: &'a str, env: &'a Environment) -> Answer<'a, Option<JobStatus>>;

    /// Ends a job, whether it is pending or running. It is no error if there is none.
    fn cancel<'a>(&self, job_name: &'a str, env: &'a Environment) -> Answer<'a, ()>;

    /// Describes the hosts that a launcher's jobs can get.
    fn partition<'a>(
        &self,
        settings: &'a LauncherSettings,
        env: &'a Environment,
    ) -> Answer<'a, Partition>;

    /// Lists the hosts of the job that this process runs in.
    fn allocated_hosts(&self) -> Answer<'static, Vec<String>>;

    /// The options that decide what a launcher's jobs are like, apart from their size. Launchers
    /// with the same options can share a job.
    fn job_options(&self, settings: &LauncherSettings) -> Vec<String>;
}

/// A job to be submitted.
pub struct Submission<'a> {
    pub job_name: &'a str,
    /// What [`Scheduler::job_options`] gave.
    pub options: Vec<String>,
    pub nodes: usize,
    pub cores_per_node: u32,
    /// The hosts that it must run on. Empty leaves them to the scheduler.
    pub hosts: &'a [String],
    /// In seconds.
    pub time_limit: f64,
    /// The folder that it runs in.
    pub folder: &'a Path,
    /// The file in that folder that takes what the job prints.
    pub output: &'a str,
    /// The shell script that it runs.
    pub script: String,
}

#[derive(Debug, PartialEq)]
pub struct JobStatus {
    pub id: String,
    pub state: JobState,
}

/// The texts are the scheduler's own words, for people to read.
#[derive(Debug, PartialEq)]
pub enum JobState {
    Pending {
        reason: String,
    },
    /// It is pending for a reason that waiting will not cure.
    Hopeless {
        reason: String,
    },
    Running,
    Ended {
        how: String,
    },
}

/// The hosts that a launcher can use.
#[derive(Default)]
pub struct Partition {
    pub hosts: Vec<SiteHost>,
    /// Hosts that cannot be used now, each with the reason.
    pub unavailable: Vec<(String, String)>,
    /// The most seconds that a job may take.
    pub time_limit: Option<f64>,
}
