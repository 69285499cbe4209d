//! The file that one launch starts.

use std::io;
use std::path::PathBuf;

use super::executables;
use super::hashes::Hashes;
use super::job::Job;
use super::outcome::Evidence;
use super::pinned::WorkerLost;

#[derive(Debug, thiserror::Error)]
pub enum BinaryError {
    #[error("{} was not found, or is not executable", .0.display())]
    Missing(PathBuf),
    #[error("{} cannot be read: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Lost(#[from] WorkerLost),
}

#[derive(Clone)]
pub struct Binary {
    /// The path that the launch's command and provenance name.
    pub installed: PathBuf,
    /// The file that is started: the installed one, or the copy of a worker that was replaced.
    pub file: PathBuf,
    pub sha256: String,
}

impl Binary {
    pub fn choose(job: &Job, hashes: &Hashes) -> Result<Self, BinaryError> {
        if let Some(pin) = &job.pin {
            return Ok(Self {
                file: pin.file_to_start(&job.executable, hashes)?,
                installed: job.executable.clone(),
                sha256: pin.sha256.clone(),
            });
        }
        let Some(path) = executables::locate(&job.executable, &job.env) else {
            return Err(BinaryError::Missing(job.executable.clone()));
        };
        match hashes.of(&path) {
            Ok(sha256) => Ok(Self {
                installed: path.clone(),
                file: path,
                sha256,
            }),
            Err(cause) => Err(BinaryError::Unreadable { path, cause }),
        }
    }

    /// Tells whether the file is no longer what it was when it was chosen.
    pub fn has_changed(&self, hashes: &Hashes) -> bool {
        !hashes.of(&self.file).is_ok_and(|hash| hash == self.sha256)
    }

    /// Adds the likely cause to the failure of a copy that other hosts never got to run.
    pub fn explain(&self, job: &Job, evidence: &Evidence, failure: String) -> String {
        let is_copy = self.file != self.installed;
        if !is_copy || job.settings.is_local() || !evidence.records.is_empty() {
            return failure;
        }
        format!(
            "{failure} ({} changed in mid-experiment, so its copy {} was started, which every \
             host must see: `rerun` the experiment to use the new worker)",
            self.installed.display(),
            self.file.display()
        )
    }
}
