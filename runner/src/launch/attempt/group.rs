//! Runs the jobs of one launch, which are several if their points are measured together.

use super::run::{Attempted, run};
use super::together::{Conditions, LastPoint, Shared, run_together};
use crate::launch::job::Job;

/// Starts the launch of one job, or of several that are companions.
///
/// Each job before the last that it reaches has given its result to the sink. Those after it have
/// none, and are to be launched again.
pub async fn run_group(jobs: &mut [Job], conditions: &Conditions<'_>) -> LastPoint {
    let mut index = 0;
    if jobs.len() > 1 {
        match run_together(jobs, conditions).await {
            Shared::Reached(last) => return last,
            Shared::InDoubtFrom(first_without_result) => index = first_without_result,
        }
    }
    let job = &mut jobs[index];
    let cutoff = conditions.allowance.cutoff(job.order.timeout);
    if let Some(cutoff) = cutoff {
        job.order.timeout = cutoff.seconds;
    }
    let mut attempted = run(job, conditions.tag, conditions.memo, conditions.signals).await;
    let cutoff = match &mut attempted {
        Attempted::Ended(event) => cutoff.filter(|cutoff| cutoff.explain(event)),
        _ => None,
    };
    LastPoint {
        index,
        attempted,
        cutoff,
    }
}
