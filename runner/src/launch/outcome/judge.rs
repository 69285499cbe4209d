//! Decides whether a launch passed, and names the cause if not.

use ranksweep_protocol::records::{self, DecodeError, ERROR_PREFIX};
use ranksweep_protocol::{Check, Measurement};

use super::evidence::{Evidence, Exit};
use super::{metrics, startup};
use crate::base::text::{clip, plain};
use crate::base::units;
use crate::experiment::settings::Program;

/// What starters print when the cluster failed, not the launch.
const CLUSTER_FAULTS: [&str; 12] = [
    "ORTE was unable to reliably start one or more daemons",
    "ORTE has lost communication with a remote daemon",
    "PRTE has lost communication with a remote daemon",
    "A daemon (pid",
    "ssh: connect to host",
    "ssh: Could not resolve hostname",
    "Launch proxy failed",
    "Unable to contact slurm controller",
    "srun: error: Node failure",
    "Unable to confirm allocation for job",
    "DUE TO PREEMPTION",
    "DUE TO TIME LIMIT",
];

/// The line that shows that the cluster failed. Never so for a launch that gave an answer.
pub fn cluster_fault(evidence: &Evidence, log: &str) -> Option<String> {
    let gave_answer = evidence.exit == Exit::Status(0)
        || !evidence.records.is_empty()
        || log.contains(ERROR_PREFIX);
    let line = log
        .lines()
        .find(|line| CLUSTER_FAULTS.iter().any(|fault| line.contains(fault)));
    line.filter(|_| !gave_answer).map(|line| {
        format!(
            "a host could not be reached, or was lost: {}",
            clip(&plain(line.trim()), 200)
        )
    })
}

/// What was measured, and why the launch failed if it did.
pub fn judge(
    program: Option<&Program>,
    evidence: &Evidence,
    log: &str,
) -> (Measurement, Option<String>) {
    let decoded = records::decode(evidence.records.iter().map(String::as_str));
    let mut measurement = decoded.clone().unwrap_or_default();
    let unreadable = match decoded {
        Ok(found) if found.ranks != evidence.ranks => Some(format!(
            "it ran on {} ranks where {} were asked for",
            found.ranks, evidence.ranks
        )),
        Ok(_) => None,
        Err(DecodeError::Nothing) if program.is_some() => None,
        Err(error @ DecodeError::SeveralWorlds) => Some(format!(
            "{error}: it was built for another MPI than its launcher's"
        )),
        Err(error) => Some(error.to_string()),
    };
    let missing =
        program.and_then(|program| metrics::read(program, evidence, log, &mut measurement));
    let wrong = measurement
        .checks
        .iter()
        .find(|check| !check.passed)
        .map(describe);
    let not_finite = measurement
        .readings
        .iter()
        .find(|reading| reading.value.is_none());
    let not_finite =
        not_finite.map(|reading| format!("its metric `{}` is not a finite number", reading.name));
    let stopped = stop_cause(evidence.exit, log);
    // The worker exits with 1 after a failed check, while a crashed program merely fails `expect`.
    let failure = if program.is_some() {
        stopped.or(wrong)
    } else {
        wrong.or(stopped)
    };
    (
        measurement,
        evidence
            .lasting_failure
            .clone()
            .or(failure)
            .or(unreadable)
            .or(missing)
            .or(not_finite),
    )
}

fn describe(check: &Check) -> String {
    let figures = check.expected.map(|expected| {
        format!(
            " (expected {expected}, observed {})",
            check
                .observed
                .map_or("no finite number".into(), |value| value.to_string())
        )
    });
    format!(
        "check `{}` failed: {}{}",
        check.name,
        check.detail.as_deref().unwrap_or("no detail"),
        figures.unwrap_or_default()
    )
}

fn stop_cause(exit: Exit, log: &str) -> Option<String> {
    let signal = match exit {
        Exit::Status(0) => return None,
        Exit::TimedOut(seconds) => {
            return Some(format!("it timed out after {}", units::duration(seconds)));
        }
        Exit::Signal(signal) => Some(signal),
        // Open MPI and srun add 128 to a rank's signal; Hydra says it in words.
        Exit::Status(status @ 129..160) => Some(status - 128),
        Exit::Status(status) => log
            .contains(&format!("(signal {status})"))
            .then_some(status),
    };
    if let Some(reason) = log
        .lines()
        .find_map(|line| Some(line.split_once(ERROR_PREFIX)?.1))
    {
        return Some(clip(&plain(reason), 600));
    }
    let lower = log.to_lowercase();
    if [
        "out of memory",
        "oom-kill",
        "oom_kill",
        "memory allocation of",
        "bad_alloc",
        "memoryerror",
    ]
    .iter()
    .any(|sign| lower.contains(sign))
    {
        return Some("a rank ran out of memory".into());
    }
    if let Some(failure) = startup::failure(log) {
        return Some(failure);
    }
    Some(match (signal, exit) {
        (Some(9), _) => "a rank was killed (signal 9), as happens when memory runs out".into(),
        (Some(11), _) => "a rank crashed with a segmentation fault (signal 11)".into(),
        (Some(6), _) => "a rank aborted (signal 6)".into(),
        (None, Exit::Status(status)) => format!("it exited with status {status}"),
        _ => format!("a rank crashed with signal {}", signal.unwrap_or_default()),
    })
}
