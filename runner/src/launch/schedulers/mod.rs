//! Batch schedulers, with a file for each.
//!
//! To add one, implement [`Scheduler`] in a new file, give it a `Kind` in the launchers' settings,
//! and name it in `choose`. All that is the same for every scheduler is in `allocation`.

mod choose;
mod scheduler;
mod slurm;

pub use choose::of;
pub use scheduler::{
    Access, Excess, JobState, JobStatus, ManualJob, Partition, Scheduler, SchedulerError,
    Submission, whole_minutes,
};
pub use slurm::forget_outer_job;
