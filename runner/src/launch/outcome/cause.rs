//! Reads why a launch stopped from what starters, libraries and the system printed.

use itertools::Itertools;
use ranksweep_protocol::records::ERROR_PREFIX;
use rustix::process::Signal;

use super::evidence::{Evidence, Exit};
use super::startup;
use crate::base::text::{clip, plain};
use crate::base::units;

/// What starters print when the cluster failed, not the launch.
const CLUSTER_FAULTS: [&str; 13] = [
    // Open MPI 4 starts this with `ORTE`, and 5 with the name of its starter.
    "was unable to reliably start one or more daemons",
    "A daemon failed to report back after being spawned",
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

/// What is printed, in lower case, when memory runs out.
const OUT_OF_MEMORY: [&str; 6] = [
    "out of memory",
    "oom-kill",
    "oom_kill",
    "memory allocation of",
    "bad_alloc",
    "memoryerror",
];

/// The C library's words for the signals with which a rank ends itself.
const CRASHES: [(&str, Signal); 5] = [
    ("Aborted", Signal::ABORT),
    ("Bus error", Signal::BUS),
    ("Floating point exception", Signal::FPE),
    ("Illegal instruction", Signal::ILL),
    ("Segmentation fault", Signal::SEGV),
];

/// The status with which Hydra ends when a rank's crash takes down its proxies on other hosts.
const HYDRA_FAILED: i32 = 255;

/// The C library's words for `ENOSPC` and `EDQUOT`.
const FULL_DISK: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// Describes the fault of the cluster or of the starter that ended a launch.
///
/// A launch that gave an answer met no fault of the cluster.
pub fn cluster_fault(evidence: &Evidence, log: &str) -> Option<String> {
    // Hydra dies so, and loses the output, if its ranks end before it has closed their input.
    // A rank's own signal comes as an exit status instead.
    if matches!(evidence.exit, Exit::Signal(signal) if signal == Signal::PIPE.as_raw()) {
        return Some("the starter died of a broken pipe (signal 13)".into());
    }
    let gave_answer =
        evidence.exit.is_success() || !evidence.records.is_empty() || log.contains(ERROR_PREFIX);
    if gave_answer {
        return None;
    }
    let line = log.lines().find(|line| has_any(line, &CLUSTER_FAULTS))?;
    let line = clip(&plain(line.trim()), 200);
    Some(format!("a host could not be reached, or was lost: {line}"))
}

/// Whether a starter's output tells of a host that could not be reached, or was lost.
pub fn shows_cluster_fault(log: &str) -> bool {
    has_any(log, &CLUSTER_FAULTS)
}

/// Whether a command's output tells of a write that failed for lack of space.
pub fn shows_full_disk(log: &str) -> bool {
    has_any(log, &FULL_DISK)
}

/// Says why a launch did not end well. Gives `None` if it did.
pub fn stop_cause(exit: Exit, log: &str) -> Option<String> {
    let by_exit = match exit {
        Exit::Status(0) => return None,
        Exit::TimedOut(seconds) => {
            return Some(format!("it timed out after {}", units::duration(seconds)));
        }
        Exit::Signal(signal) => describe_signal(signal),
        // Open MPI and srun add 128 to a rank's signal. Hydra says it in words.
        Exit::Status(status @ 129..160) => {
            first_ending_under_srun(log).unwrap_or_else(|| describe_signal(status - 128))
        }
        Exit::Status(status) if log.contains(&format!("(signal {status})")) => {
            describe_signal(status)
        }
        Exit::Status(HYDRA_FAILED) if let Some(code) = code_of_rank_under_hydra(log) => {
            format!("a rank ended with signal or status {code}")
        }
        Exit::Status(status) => format!("it exited with status {status}"),
    };
    Some(cause_in_log(log).unwrap_or(by_exit))
}

fn cause_in_log(log: &str) -> Option<String> {
    if let Some((_, worker_error)) = log.lines().find_map(|line| line.split_once(ERROR_PREFIX)) {
        return Some(clip(&plain(worker_error), 600));
    }
    if has_any(&log.to_lowercase(), &OUT_OF_MEMORY) {
        return Some("a rank ran out of memory".into());
    }
    startup::failure(log)
}

/// Says how the rank ended for whose sake srun stopped the others.
///
/// srun exits with the highest status of all ranks, which is mostly that of its own signal to them.
fn first_ending_under_srun(log: &str) -> Option<String> {
    let endings = log.lines().filter_map(|line| {
        let (_host, rest) = line.strip_prefix("srun: error: ")?.split_once(": task")?;
        let (_ranks, ending) = rest.split_once(": ")?;
        Some(ending.trim().trim_end_matches(" (core dumped)"))
    });
    let endings = endings.collect_vec();
    // A rank that calls `MPI_Abort` has the others killed, and may be reported after them.
    let own_ending = endings.iter().find_map(|&ending| {
        if let Some(status) = ending.strip_prefix("Exited with exit code ") {
            let status: u8 = status.parse().ok()?;
            return Some(match status {
                129..160 => describe_signal(i32::from(status) - 128),
                _ => format!("it exited with status {status}"),
            });
        }
        let (_, signal) = CRASHES.iter().find(|(name, _)| *name == ending)?;
        Some(describe_signal(signal.as_raw()))
    });
    let was_killed_first = endings.first() == Some(&"Killed");
    own_ending.or_else(|| was_killed_first.then(|| describe_signal(Signal::KILL.as_raw())))
}

/// Hydra prints a rank's signal and its exit status alike.
fn code_of_rank_under_hydra(log: &str) -> Option<u8> {
    let (_, notice) = log.split_once("BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES")?;
    let (_, rest) = notice.split_once("EXIT CODE:")?;
    rest.split_whitespace().next()?.parse().ok()
}

fn describe_signal(signal: i32) -> String {
    match signal {
        6 => "a rank aborted (signal 6)".into(),
        9 => "a rank was killed (signal 9), as happens when memory runs out".into(),
        11 => "a rank crashed with a segmentation fault (signal 11)".into(),
        _ => format!("a rank crashed with signal {signal}"),
    }
}

fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::{Exit, stop_cause};

    #[test]
    fn under_srun_the_cause_is_the_rank_that_failed_and_not_those_that_were_stopped_for_it() {
        for (status, endings, cause) in [
            (143, ["Aborted", "Terminated"], "a rank aborted"),
            (
                143,
                ["Segmentation fault (core dumped)", "Terminated"],
                "segmentation fault",
            ),
            (143, ["Exited with exit code 3", "Terminated"], "status 3"),
            (
                143,
                ["Exited with exit code 139", "Terminated"],
                "segmentation fault",
            ),
            (137, ["Killed", "Exited with exit code 3"], "status 3"),
            (143, ["Killed", "Terminated"], "signal 9"),
            (143, ["Terminated", "Terminated"], "signal 15"),
        ] {
            let [first, second] = endings;
            let log =
                format!("srun: error: a: task 3: {first}\nsrun: error: b: tasks 0-2: {second}");
            let found = stop_cause(Exit::Status(status), &log).unwrap();
            assert!(found.contains(cause), "{endings:?}: {found}");
        }
    }

    #[test]
    fn under_hydra_on_several_hosts_the_cause_is_the_rank_and_not_the_starter() {
        let log = "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 6\n";
        let cause = |log| stop_cause(Exit::Status(255), log).unwrap();
        assert_eq!(cause(log), "a rank ended with signal or status 6");
        assert_eq!(cause(""), "it exited with status 255");
    }

    #[test]
    fn open_mpi_5_failing_to_start_a_daemon_is_a_fault_of_the_cluster() {
        for log in [
            "A daemon failed to report back after being spawned. This could\nbe due to several",
            "prterun was unable to reliably start one or more daemons.",
        ] {
            assert!(super::shows_cluster_fault(log), "{log}");
        }
    }
}
