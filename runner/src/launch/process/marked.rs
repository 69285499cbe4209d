//! Finds a launch's processes by the mark in their environment, and ends them.
//!
//! Ranks have process groups and even sessions of their own, so nothing else finds them all.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::DirEntryExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use itertools::Itertools;
use rustix::process::{Pid, Signal};

use super::handle::ProcessHandle;

/// The variable that holds a launch's tag.
pub const MARK: &str = "RANKSWEEP_LAUNCH";

/// How long a starter gets to clean up after SIGTERM. Open MPI takes 1–2 s.
pub(super) const GRACE: Duration = Duration::from_secs(4);

/// How long a process may outlive SIGKILL, as on a hung file system, before it is left behind.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Whether a text can be a launch's tag. A tag becomes part of a path, so one from outside is checked.
pub fn is_tag(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    !text.is_empty() && text.bytes().all(is_allowed)
}

/// Where a launch on this host keeps its shared memory and temporary files.
pub fn scratch_folder(tag: &str) -> PathBuf {
    PathBuf::from(format!("/dev/shm/ranksweep-{tag}"))
}

/// The processes that were there before a launch began, and so are none of its own.
///
/// Reading every process's environment would be most of the time between two launches on a busy host.
#[derive(Default)]
pub struct Bystanders(Arc<HashSet<Listed>>);

/// What the latest search for a launch's processes saw.
static LATEST_LISTING: Mutex<Option<Arc<HashSet<Listed>>>> = Mutex::new(None);

/// An entry of `/proc`. A process that takes over an id gets another inode.
#[derive(PartialEq, Eq, Hash)]
struct Listed {
    pid: Pid,
    inode: u64,
}

impl Bystanders {
    /// Any listing from before a launch will do, so that from the end of the last one is used again.
    pub fn known() -> Self {
        let latest = latest_listing().clone();
        Self(latest.unwrap_or_else(|| Arc::new(list_processes().collect())))
    }
}

fn latest_listing() -> MutexGuard<'static, Option<Arc<HashSet<Listed>>>> {
    (LATEST_LISTING.lock()).expect("nothing panics under this lock")
}

/// Kills every process that has the tag, and removes the launch's scratch folder.
///
/// With `gently`, a starter whose owner has died first gets its chance to end remote ranks. A
/// process that cannot be killed is left, with a warning.
pub async fn clear(tag: &str, gently: bool) {
    let bystanders = Bystanders::default();
    if gently {
        let processes = find(tag, &bystanders);
        let pids = processes.iter().map(|process| process.pid).collect_vec();
        for process in &processes {
            let is_starter = parent(process.pid).is_none_or(|parent| !pids.contains(&parent));
            if is_starter {
                process.signal(Signal::TERM);
            }
        }
        wait_until_gone(tag, &bystanders, None, GRACE).await;
    }
    clear_sparing(tag, &bystanders).await;
}

/// As [`clear`] without any gentleness, and without a look at the `bystanders`.
pub async fn clear_sparing(tag: &str, bystanders: &Bystanders) {
    let survivors = wait_until_gone(tag, bystanders, Some(Signal::KILL), KILL_PATIENCE).await;
    if !survivors.is_empty() {
        let pids = survivors.iter().map(|process| process.pid.as_raw_nonzero());
        let pids = pids.sorted().join(", ");
        tracing::warn!("processes of a launch cannot be killed, and are left behind: {pids}");
    }
    _ = fs::remove_dir_all(scratch_folder(tag));
}

/// Waits for a launch's processes to end, and gives those that are left after `patience`.
///
/// `signal` is sent anew at each look, since a process may have forked meanwhile.
async fn wait_until_gone(
    tag: &str,
    bystanders: &Bystanders,
    signal: Option<Signal>,
    patience: Duration,
) -> Vec<ProcessHandle> {
    let mut pause = Duration::from_millis(1);
    let mut waited = Duration::ZERO;
    loop {
        let processes = find(tag, bystanders);
        if processes.is_empty() || waited > patience {
            return processes;
        }
        if let Some(signal) = signal {
            for process in &processes {
                process.signal(signal);
            }
        }
        tokio::time::sleep(pause).await;
        waited += pause;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn find(tag: &str, bystanders: &Bystanders) -> Vec<ProcessHandle> {
    let mark = format!("{MARK}={tag}");
    let listing: HashSet<Listed> = list_processes().collect();
    let marked = (listing.difference(&bystanders.0))
        .filter_map(|listed| ProcessHandle::open(listed.pid).ok())
        .filter(|process| has_in_environment(process, &mark))
        .collect_vec();
    *latest_listing() = Some(Arc::new(listing));
    marked
}

fn list_processes() -> impl Iterator<Item = Listed> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        Some(Listed {
            pid: Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?,
            inode: entry.ino(),
        })
    })
}

fn has_in_environment(process: &ProcessHandle, assignment: &str) -> bool {
    let environment = process.read("environ").unwrap_or_default();
    let mut assignments = environment.split(|&byte| byte == 0);
    assignments.any(|candidate| candidate == assignment.as_bytes())
}

fn parent(pid: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero())).ok()?;
    let number = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    Pid::from_raw(number.trim().parse().ok()?)
}
