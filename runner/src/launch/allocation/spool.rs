//! The folder through which the service and the driver inside a job talk.
//!
//! | File | From | Holds |
//! |---|---|---|
//! | `manifest` | service | The jobs, in order |
//! | `ranksweep` | service | A copy of itself, which is the driver |
//! | `job` | service | The scheduler's id, once it is known |
//! | `yield` | service | Nothing: start no further launch |
//! | `wants-host` | driver | Nothing: take the lock of the service's host for this job |
//! | `host-lock` | either | Whether that lock is awaited or held |
//! | `started` | driver | The launch under way |
//! | `result-N` | driver | The Nth event, counted from 0 |
//! | `exit` | driver | The seconds that it ran, before it stopped of its own accord |
//! | `output` | scheduler | What the driver printed |

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::files::write_atomically;
use crate::launch::job::Job;

pub const MANIFEST: &str = "manifest";
pub const JOB: &str = "job";
pub const YIELD: &str = "yield";
pub const WANTS_HOST: &str = "wants-host";
pub const HOST_LOCK: &str = "host-lock";
pub const STARTED: &str = "started";
pub const EXIT: &str = "exit";
pub const OUTPUT: &str = "output";

pub fn result(index: usize) -> String {
    format!("result-{index}")
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub tag: String,
    /// The seconds that the allocation lasts.
    pub time_limit: f64,
    /// Whether ranksweep chose `time_limit`, and so may lower it.
    #[serde(default)]
    pub is_time_fitted: bool,
    /// The seconds after which the job has used up the operator's cap.
    #[serde(default)]
    pub seconds_affordable: Option<f64>,
    /// The host that submitted it, on which programs are built.
    #[serde(default)]
    pub service_host: Option<String>,
    pub jobs: Vec<Job>,
}

impl Manifest {
    /// Every host that one of its launches is pinned to.
    pub fn pinned_hosts(&self) -> Vec<String> {
        let pinned = self
            .jobs
            .iter()
            .map(|job| &job.order.point.placement.pinned);
        pinned.flatten().unique().cloned().collect()
    }

    /// The nodes of each launch, which are the same for all.
    pub fn nodes_per_launch(&self) -> usize {
        let first = self.jobs.first();
        first.map_or(1, |job| job.order.point.ranks_by_host.len())
    }

    /// The nodes that its job holds.
    pub fn nodes(&self) -> usize {
        self.nodes_per_launch().max(self.pinned_hosts().len())
    }
}

#[derive(Clone)]
pub struct Spool {
    pub folder: PathBuf,
}

impl Spool {
    pub fn of_batch(root: &Path, tag: &str) -> Self {
        let folder = root.join(format!("batch-{tag}"));
        Self { folder }
    }

    /// Writes a file by renaming it into place, so that a reader sees all of it or nothing.
    pub fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        write_atomically(&self.folder.join(name), &serde_json::to_vec(value)?)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.folder.join(name)).ok()?).ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// The last line that the job printed, which tells why a driver failed.
    pub fn last_output_line(&self) -> String {
        let output = std::fs::read_to_string(self.folder.join(OUTPUT)).unwrap_or_default();
        output.lines().last().unwrap_or_default().into()
    }

    /// Makes an NFS client ask again for names that it knew to be missing, by opening the folder.
    pub fn refresh(&self) {
        _ = std::fs::read_dir(&self.folder);
    }

    pub fn remove(&self) {
        _ = std::fs::remove_dir_all(&self.folder);
    }
}
