//! Sorts Slurm's refusals and reasons by what can be done about them. It tells them only in words.

use crate::launch::process::AskError;
use crate::launch::schedulers::scheduler::{Excess, SchedulerError};

/// What a command says, in lower case, when the controller did not answer.
const OUTAGE_SIGNS: [&str; 6] = [
    "unable to contact",
    "timed out",
    "temporarily",
    "zero bytes",
    "connect",
    "standby mode",
];

/// What `sbatch` says, in lower case, when it may take the same job later.
const PASSING_SIGNS: [&str; 9] = [
    "maxsubmit",
    "grpsubmit",
    "job submit limit",
    "inactive or drain",
    "not available now",
    "down, drained or reserved",
    "not usable now",
    "submissions disabled",
    "nodes are busy",
];

/// Parts of the names of the limits that a job breaks by itself, however long it waits.
const LASTING_LIMITS: [&str; 4] = ["PerJob", "PerNode", "QOSMin", "MaxMemPerLimit"];

/// The other reasons for pending that waiting will not cure.
const HOPELESS_REASONS: [&str; 9] = [
    "PartitionConfig",
    "PartitionNodeLimit",
    "PartitionTimeLimit",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "DependencyNeverSatisfied",
    "QOSNotAllowed",
    "AccountNotAllowed",
];

const TIME_LIMITS: [&str; 4] = [
    "MaxWall",
    "MinutesPerJob",
    "PartitionTimeLimit",
    "time limit is invalid",
];

const SIZE_LIMITS: [&str; 6] = [
    "MaxNodePer",
    "MaxCpuPer",
    "GrpNodeLimit",
    "GrpCpuLimit",
    "PartitionNodeLimit",
    "Node count specification invalid",
];

fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

/// Whether a job that pends for this reason will never start.
pub fn is_hopeless(reason: &str) -> bool {
    HOPELESS_REASONS.contains(&reason) || has_any(reason, &LASTING_LIMITS)
}

/// What a job asks too much of, by its reason for pending or by the complaint of `sbatch`.
pub fn excess(text: &str) -> Option<Excess> {
    if has_any(text, &TIME_LIMITS) {
        Some(Excess::Time)
    } else {
        has_any(text, &SIZE_LIMITS).then_some(Excess::Nodes)
    }
}

/// Says what the failure of a command means.
pub fn of_failure(error: AskError) -> SchedulerError {
    let message = error.to_string();
    let complaint = match &error {
        AskError::NotStarted { .. } => return SchedulerError::Refused(message),
        AskError::TimedOut { .. } => return SchedulerError::Unreachable(message),
        AskError::Failed { complaint, .. } => complaint,
    };
    let lower_case = complaint.to_lowercase();
    // Each refusal by a QOS ends in the same sentence, which speaks of a "job submit limit". So the
    // name of the limit, which comes before it, is looked at first.
    if let Some(excess) = excess(complaint) {
        SchedulerError::TooLarge { excess, message }
    } else if has_any(complaint, &LASTING_LIMITS) {
        SchedulerError::Refused(message)
    } else if has_any(&lower_case, &PASSING_SIGNS) {
        SchedulerError::NotNow(message)
    } else if has_any(&lower_case, &OUTAGE_SIGNS) {
        SchedulerError::Unreachable(message)
    } else {
        SchedulerError::Refused(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_by_a_qos_is_judged_by_the_limit_that_it_names() {
        let refusal = |limit: &str| {
            of_failure(AskError::Failed {
                program: "sbatch".into(),
                status: Default::default(),
                complaint: format!(
                    "sbatch: error: {limit} sbatch: error: Batch job submission failed: Job \
                     violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
                ),
            })
        };
        for limit in ["QOSMaxSubmitJobPerUserLimit", "AssocMaxSubmitJobLimit"] {
            assert!(matches!(refusal(limit), SchedulerError::NotNow(_)));
        }
        for limit in ["QOSMinGRES", "QOSMaxMemoryPerJob"] {
            assert!(matches!(refusal(limit), SchedulerError::Refused(_)));
        }
        for (limit, expected) in [
            ("AssocMaxWallDurationPerJobLimit", Excess::Time),
            ("QOSMaxNodePerJobLimit", Excess::Nodes),
        ] {
            let SchedulerError::TooLarge { excess, .. } = refusal(limit) else {
                panic!("{limit} is a limit on a job's size");
            };
            assert_eq!(excess, expected);
        }
    }
}
