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
    /// It answered no, for a reason that passes.
    #[error("{0}")]
    NotNow(String),
    /// It answered no, and might take a smaller job.
    #[error("{message}")]
    TooLarge { excess: Excess, message: String },
    /// It answered no for good, or its command cannot be run.
    #[error("{0}")]
    Refused(String),
}

/// What a job asks too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    Time,
    Nodes,
}

/// The launcher on whose behalf a scheduler is asked.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub settings: &'a LauncherSettings,
    /// What its `modules` and `env` add, since the scheduler's commands may come from a module.
    pub env: &'a Environment,
}

pub type Reply<'a, T> = BoxFuture<'a, Result<T, SchedulerError>>;

/// A scheduler's commands.
///
/// Jobs are known by their names, which are stored before they are submitted. An id could be lost
/// with a service that dies during the submission.
pub trait Scheduler: Send + Sync {
    /// What messages call it.
    fn name(&self) -> &'static str;

    /// Submits a job, and gives its id.
    fn submit<'a>(&self, submission: &'a Submission, access: Access<'a>) -> Reply<'a, String>;

    /// Says how a job is doing. Gives `None` once it is forgotten, or if it never existed.
    fn status<'a>(&self, job_name: &'a str, access: Access<'a>) -> Reply<'a, Option<JobStatus>>;

    /// Ends a job, whether it is pending or running. It is no error if there is none.
    fn cancel<'a>(&self, job_name: &'a str, access: Access<'a>) -> Reply<'a, ()>;

    /// Describes the hosts that a launcher's jobs can get, and the limits on those jobs.
    fn partition<'a>(&self, access: Access<'a>) -> Reply<'a, Partition>;

    /// As [`Self::partition`], but it spares the scheduler the questions about limits.
    fn hosts<'a>(&self, access: Access<'a>) -> Reply<'a, Partition>;

    /// Lists the hosts of the job that this process runs in.
    fn allocated_hosts(&self) -> Reply<'static, Vec<String>>;

    /// The options that decide what a launcher's jobs are like, apart from their size. Launchers
    /// with the same options can share a job.
    fn job_options(&self, settings: &LauncherSettings) -> Vec<String>;

    /// Gives the shell commands that submit a job, wait for it, print its output, and end with
    /// its status.
    fn manual_submission(&self, job: &ManualJob, settings: &LauncherSettings) -> String;

    /// The seconds that the operator has each job ask for, if they have chosen any.
    fn chosen_time_limit(&self, settings: &LauncherSettings) -> Option<f64>;
}

/// The seconds that a job really gets when it asks for these, since schedulers count in minutes.
pub fn whole_minutes(seconds: f64) -> f64 {
    (seconds / 60.0).ceil() * 60.0
}

/// A job to be submitted.
pub struct Submission<'a> {
    pub job_name: &'a str,
    pub partition: &'a Partition,
    pub nodes: usize,
    pub cores_per_node: u32,
    /// The most bytes that its launches are known to need on one node.
    pub memory_per_node: u64,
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

/// A job that a person submits, in the folder that it runs in.
pub struct ManualJob<'a> {
    pub script: &'a str,
    pub nodes: usize,
    pub cores_per_node: u32,
    /// The hosts that it must run on. Empty leaves them to the scheduler.
    pub hosts: &'a [String],
    /// In seconds.
    pub time_limit: f64,
}

#[derive(Debug, PartialEq)]
pub struct JobStatus {
    pub id: String,
    pub state: JobState,
    /// How long it has held its nodes.
    pub seconds_used: Option<f64>,
}

/// The texts are the scheduler's own words, for people to read.
#[derive(Debug, PartialEq)]
pub enum JobState {
    Pending {
        reason: String,
        /// Whether waiting will not cure that reason.
        is_hopeless: bool,
        /// What a job that asked for less of might start with.
        excess: Option<Excess>,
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
    /// The most nodes that a job may have.
    pub most_nodes: Option<usize>,
    /// The most memory that a job may ask for.
    pub memory_limit: Option<MemoryLimit>,
    /// The plugin through which the site has ranks find each other by default.
    pub mpi_plugin: Option<String>,
}

/// In bytes.
#[derive(Clone, Copy)]
pub enum MemoryLimit {
    PerNode(u64),
    PerCore(u64),
}

impl MemoryLimit {
    /// What it comes to for a job that has this many cores of a node.
    pub fn bytes_for(self, cores: u32) -> u64 {
        match self {
            Self::PerNode(bytes) => bytes,
            Self::PerCore(bytes) => bytes.saturating_mul(cores.into()),
        }
    }
}
