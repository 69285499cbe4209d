//! Finds a launch's processes by the mark in their environment, and ends them.
//!
//! Ranks have process groups and even sessions of their own, so nothing else finds them all.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

/// The variable that holds a launch's tag.
pub const MARK: &str = "RANKSWEEP_LAUNCH";

/// How long a starter gets to clean up after SIGTERM. Open MPI takes 1–2 s.
pub(super) const GRACE: Duration = Duration::from_secs(4);

/// A tag becomes part of a path, so one from outside is checked.
pub fn is_tag(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Where a launch on this host keeps its shared memory and temporary files.
pub fn scratch_folder(tag: &str) -> PathBuf {
    PathBuf::from(format!("/dev/shm/ranksweep-{tag}"))
}

struct Marked {
    pid: Pid,
    /// Signals go through this, so they cannot reach a process that has taken over the id.
    handle: OwnedFd,
}

fn find(tag: &str) -> Vec<Marked> {
    let entry = format!("{MARK}={tag}");
    let is_marked = |pid: Pid| {
        let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero()));
        environment.is_ok_and(|all| {
            all.split(|&byte| byte == 0)
                .any(|found| found == entry.as_bytes())
        })
    };
    let pids = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?));
    let open = |pid| {
        Some(Marked {
            pid,
            handle: pidfd_open(pid, PidfdFlags::empty()).ok()?,
        })
    };
    pids.filter(|&pid| is_marked(pid))
        .filter_map(open)
        .filter(|found| is_marked(found.pid))
        .collect()
}

/// Returns once no process has the tag and the launch's scratch folder is gone.
///
/// With `gently`, a starter whose owner has died first gets its chance to end remote ranks.
pub async fn clear(tag: &str, gently: bool) {
    let start = Instant::now();
    let mut found = find(tag);
    if gently {
        let is_starter = |process: &&Marked| {
            parent(process.pid).is_none_or(|parent| found.iter().all(|other| other.pid != parent))
        };
        found
            .iter()
            .filter(is_starter)
            .for_each(|process| _ = pidfd_send_signal(&process.handle, Signal::TERM));
    }
    let mut pause = Duration::from_millis(1);
    while !found.is_empty() {
        if !gently || start.elapsed() > GRACE {
            found
                .iter()
                .for_each(|process| _ = pidfd_send_signal(&process.handle, Signal::KILL));
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(100));
        found = find(tag);
    }
    _ = fs::remove_dir_all(scratch_folder(tag));
}

fn parent(pid: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    Pid::from_raw(
        status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:"))?
            .trim()
            .parse()
            .ok()?,
    )
}
