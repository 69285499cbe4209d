//! What is known of a job, whichever scheduler it belongs to.

#[derive(Clone, Debug, PartialEq)]
pub struct SurroundingJob {
    pub is_slurm: bool,
    /// The label of its machine: the names of its cluster and of its partition or queue.
    pub machine: String,
    /// In the scheduler's order, each once. There is at least one.
    pub hosts: Vec<JobHost>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobHost {
    pub name: String,
    pub slots: u32,
}

/// Why there is no job whose hosts could be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum JobError {
    #[error("the process that owns the data folder is not in a Slurm, PBS, LSF or Grid Engine job")]
    Outside,
    #[error("the job's variable {0} is missing, or does not list hosts or slots as it should")]
    Malformed(&'static str),
    #[error("the file that the job's variable {variable} names cannot be read: {reason}")]
    Unreadable {
        variable: &'static str,
        reason: String,
    },
}
