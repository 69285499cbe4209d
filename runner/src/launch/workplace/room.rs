//! Tells when the disk of the spool is full, and waits for room on it.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::base::files::is_disk_full;
use crate::base::units;
use crate::launch::signal::{Signal, Signals, signalled};

/// A disk counts as full when this much cannot be written.
const TRIAL_BYTES: usize = 64 << 10;

/// What a launch that filled the disk must find free, beyond what it wrote, to be tried again.
const SPARE_BYTES: u64 = 1 << 20;

const LOOK_PAUSE: Duration = Duration::from_secs(1);

/// How long a launch waits for more room on a disk that is not full. It may be a runaway writer,
/// for which no room is enough.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Whether nothing more can be written in a folder. It is tried, since quotas show in no count.
pub fn is_full(folder: &Path) -> bool {
    let trial = std::fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder))
        .and_then(|mut file| file.write_all(&vec![1; TRIAL_BYTES]));
    trial.is_err_and(|error| is_disk_full(&error))
}

/// The space that a folder takes on its disk.
pub fn bytes_in(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter_map(|entry| entry.metadata().ok());
    files.map(|file| file.blocks() * 512).sum()
}

pub struct Disk {
    pub total_bytes: u64,
    pub free_bytes: u64,
}

/// Measures the disk that holds a folder.
pub fn disk_of(folder: &Path) -> Option<Disk> {
    let counts = rustix::fs::statvfs(folder).ok()?;
    Some(Disk {
        total_bytes: counts.f_blocks.saturating_mul(counts.f_frsize),
        free_bytes: counts.f_bavail.saturating_mul(counts.f_frsize),
    })
}

/// A disk that was too full for a launch.
#[derive(Debug)]
pub struct Shortage {
    pub folder: PathBuf,
    /// What the launch had written when it ran out of room. That is removed again.
    pub written_bytes: u64,
}

pub enum WaitEnd {
    Room,
    /// The dispatcher asked for a yield or more.
    Stopped,
    GivenUp,
}

impl Shortage {
    /// Says what the launch waits for.
    pub fn reason(&self) -> String {
        let folder = self.folder.display();
        let needed = units::quantity((self.written_bytes + SPARE_BYTES) as f64, "B");
        format!("the disk that holds {folder} is full: a launch needs at least {needed} there")
    }

    /// Whether waiting can help. It cannot if there is room already, or if the launch itself took
    /// most of the disk.
    pub fn is_worth_waiting(&self) -> bool {
        let disk = disk_of(&self.folder);
        let took_most = disk.is_some_and(|disk| self.written_bytes > disk.total_bytes / 2);
        !took_most && !self.is_over()
    }

    pub async fn wait_for_room(&self, signals: &Signals) -> WaitEnd {
        let start = Instant::now();
        while !self.is_over() {
            if start.elapsed() > LONGEST_WAIT && !is_full(&self.folder) {
                return WaitEnd::GivenUp;
            }
            let stop = signalled(signals, Signal::Yield);
            if tokio::time::timeout(LOOK_PAUSE, stop).await.is_ok() {
                return WaitEnd::Stopped;
            }
        }
        WaitEnd::Room
    }

    fn is_over(&self) -> bool {
        let needed = self.written_bytes + SPARE_BYTES;
        let has_space = disk_of(&self.folder).is_none_or(|disk| disk.free_bytes >= needed);
        has_space && !is_full(&self.folder)
    }
}
