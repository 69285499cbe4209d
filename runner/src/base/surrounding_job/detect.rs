//! Finds the job around this process.

use std::sync::LazyLock;

use super::types::{JobError, SurroundingJob};
use super::{cores, schedulers};

static CURRENT: LazyLock<Result<SurroundingJob, JobError>> = LazyLock::new(|| {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut job = schedulers::describe(&variable)?;
    cores::turn_threads_into_cores(&mut job);
    if let Some(machine) = variable("RANKSWEEP_MACHINE") {
        job.machine = machine;
    }
    Ok(job)
});

/// Gives the job that this process runs in, as it was at the first call.
pub fn current() -> Result<&'static SurroundingJob, JobError> {
    CURRENT.as_ref().map_err(JobError::clone)
}
