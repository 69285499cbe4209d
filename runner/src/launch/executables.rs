//! Finds executables. The runner's path and the worker's each come from here alone.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::process::Environment;
use crate::experiment::settings::LauncherSettings;

const WORKER: &str = "ranksweep-worker";

#[derive(Clone, Debug, thiserror::Error)]
pub enum WorkerMissing {
    #[error("the worker {} was not found, or is not executable", .0.display())]
    AtGivenPath(PathBuf),
    #[error(
        "{WORKER} was not found beside ranksweep or on the PATH: \
         install both packages, or set `worker` in ranksweep.toml"
    )]
    InUsualPlaces,
}

/// Finds an executable as a shell would, with the `PATH` of `env` or else that of this process.
pub fn locate(name: &Path, env: &Environment) -> Option<PathBuf> {
    let search_path = match env.get("PATH") {
        Some(folders) => Some(folders.into()),
        None => std::env::var_os("PATH"),
    };
    which::which_in(name, search_path, ".").ok()
}

/// Where `ranksweep` is installed, which other hosts run for `drive` and `clear`.
///
/// The first answer is kept, since Linux adds " (deleted)" to it once the file has been replaced.
pub fn runner() -> io::Result<PathBuf> {
    static INSTALLED: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = INSTALLED.get() {
        return Ok(path.clone());
    }
    let path = std::env::current_exe()?;
    Ok(INSTALLED.get_or_init(|| path).clone())
}

/// Finds a launcher's worker: the one that the operator names, or else the one that is installed.
pub fn worker(settings: &LauncherSettings, env: &Environment) -> Result<PathBuf, WorkerMissing> {
    let from_environment = || std::env::var_os("RANKSWEEP_WORKER").map(PathBuf::from);
    if let Some(given) = settings.worker.clone().or_else(from_environment) {
        return locate(&given, env).ok_or(WorkerMissing::AtGivenPath(given));
    }
    let beside_runner = runner().ok().map(|runner| runner.with_file_name(WORKER));
    beside_runner
        .and_then(|path| locate(&path, env))
        .or_else(|| locate(WORKER.as_ref(), env))
        .ok_or(WorkerMissing::InUsualPlaces)
}
