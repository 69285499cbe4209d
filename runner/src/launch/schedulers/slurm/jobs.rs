//! Asks `squeue` how a job is doing.

use itertools::Itertools;

use super::command::call;
use super::limits::parse_time;
use super::verdicts;
use crate::launch::schedulers::scheduler::{Access, JobState, JobStatus, SchedulerError};

const FINAL_STATES: [&str; 9] = [
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "PREEMPTED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "BOOT_FAIL",
    "DEADLINE",
];

pub async fn status(
    job_name: &str,
    access: Access<'_>,
) -> Result<Option<JobStatus>, SchedulerError> {
    let arguments = [
        "--noheader",
        // Without it, an ordinary user does not see their own jobs in a hidden partition.
        "--all",
        "--states=all",
        "--me",
        "--format=%i|%T|%M|%r",
        &format!("--name={job_name}"),
    ];
    let output = call("squeue", &arguments, access, "").await?;
    Ok(output.lines().find_map(parse_job))
}

fn parse_job(line: &str) -> Option<JobStatus> {
    let [id, state, time_used, reason] = line.splitn(4, '|').collect_array()?;
    let state = match state {
        "PENDING" => JobState::Pending {
            reason: reason.into(),
            is_hopeless: verdicts::is_hopeless(reason),
            excess: verdicts::excess(reason),
        },
        _ if !FINAL_STATES.contains(&state) => JobState::Running,
        _ if verdicts::is_hopeless(reason) => JobState::Ended {
            how: format!("{state}, {reason}"),
        },
        _ => JobState::Ended { how: state.into() },
    };
    Some(JobStatus {
        id: id.into(),
        state,
        seconds_used: parse_time(time_used),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_can_never_start_is_told_from_one_that_waits() {
        let state = |line| parse_job(line).unwrap().state;
        let is_hopeless = |line| match state(line) {
            JobState::Pending { is_hopeless, .. } => is_hopeless,
            other => panic!("{other:?} is not pending"),
        };
        assert!(!is_hopeless("7|PENDING|0:00|Priority"));
        assert!(is_hopeless("7|PENDING|0:00|QOSMaxWallDurationPerJobLimit"));
        assert_eq!(state("7|COMPLETING|0:09|None"), JobState::Running);
        assert!(matches!(
            state("7|TIMEOUT|1:10|TimeLimit"),
            JobState::Ended { .. }
        ));
    }
}
