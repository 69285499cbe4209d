//! The part of the settings that says what a launch runs, and how it is started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ranksweep_protocol::MpiFamily;
use serde::{Deserialize, Serialize};

use super::launcher::LauncherSettings;
use super::program::Program;
use super::wrapper::Wrapper;

/// Launchers, programs and wrappers by name. They can hold secrets, so no report or archive shows them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definitions {
    pub launchers: BTreeMap<String, LauncherSettings>,
    pub programs: BTreeMap<String, Program>,
    #[serde(default)]
    pub wrappers: BTreeMap<String, Wrapper>,
    /// By launcher, the worker that runs its kernels. It is filled in when an experiment is queued.
    #[serde(default)]
    pub workers: BTreeMap<String, PinnedWorker>,
    /// By launcher, the file that each command's name stood for when the experiment was queued.
    /// Whoever goes on with the experiment may have another `PATH`.
    #[serde(default)]
    pub commands: BTreeMap<String, BTreeMap<PathBuf, PathBuf>>,
}

impl Definitions {
    /// Gives the file that a launcher's command stood for, if the `PATH` had one at submission.
    pub fn file_of(&self, launcher: &str, command: &Path) -> Option<&Path> {
        let files = self.commands.get(launcher)?;
        files.get(command).map(PathBuf::as_path)
    }
}

/// The worker that was installed when an experiment was queued.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PinnedWorker {
    /// Where it was installed. Commands and provenance name this, also when a copy is run.
    pub path: PathBuf,
    pub sha256: String,
    pub mpi_family: MpiFamily,
}
