//! The folder through which the service and the driver inside a job talk.
//!
//! | File | From | Holds |
//! |---|---|---|
//! | `manifest` | service | The jobs, in order |
//! | `job` | service | The scheduler's id, once it is known |
//! | `yield` | service | Nothing: start no further launch |
//! | `started` | driver | The launch under way |
//! | `result-N` | driver | The event of job N |
//! | `exit` | driver | Nothing: it stopped of its own accord |

use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::base::files::write_atomically;

pub const MANIFEST: &str = "manifest";
pub const JOB: &str = "job";
pub const YIELD: &str = "yield";
pub const STARTED: &str = "started";
pub const EXIT: &str = "exit";
/// What the job itself printed.
pub const OUTPUT: &str = "output";

pub fn result(index: usize) -> String {
    format!("result-{index}")
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub tag: String,
    /// The seconds that the allocation lasts.
    pub time_limit: f64,
    pub jobs: Vec<Job>,
}

pub struct Spool(pub PathBuf);

impl Spool {
    pub fn of_batch(root: &Path, tag: &str) -> Self {
        Self(root.join(format!("batch-{tag}")))
    }

    /// By rename, so that a reader sees all of it or nothing.
    pub fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        std::fs::create_dir_all(&self.0)?;
        write_atomically(&self.0.join(name), &serde_json::to_vec(value)?)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.join(name)).ok()?).ok()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// Opening the folder makes an NFS client ask again for names that it knew to be missing.
    pub fn refresh(&self) {
        _ = std::fs::read_dir(&self.0);
    }
}
