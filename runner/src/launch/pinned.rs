//! Lets work in progress end with the binaries that it began with, whatever is installed meanwhile.
//!
//! An experiment pins its workers by their hashes, and keeps a copy of each in the spool until it
//! ends. A launch starts the copy only once the installed worker differs. Until then nothing rests
//! on the copy, so hosts that share no files and spools that cannot hold executables work as well.
//!
//! A scheduler's job gets a copy of the runner that wrote its manifest.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::{Access, access, statvfs};
use serde::{Deserialize, Serialize};

use super::hashes::Hashes;
use crate::experiment::settings::PinnedWorker;

/// The file of this process, which still opens after an upgrade has replaced it.
const THIS_RUNNER: &str = "/proc/self/exe";

/// A copy is only a precaution, so none is made that would leave a disk with less than this.
const HEADROOM_BYTES: u64 = 64 << 20;

/// Why a job cannot run the worker that its experiment began with.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} changed in mid-experiment, and there is no copy here of the one that it began with: \
     `rerun` the experiment, and before the next upgrade give its launcher a `spool` that every \
     host sees and that may hold executables",
    .0.display()
)]
pub struct WorkerLost(PathBuf);

/// The worker that a job must run. Manifests store it, so its fields last.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pin {
    pub sha256: String,
    /// Where its copy may be.
    copies: Vec<PathBuf>,
}

impl Pin {
    /// `experiment` is the experiment's uid, and `spools` are where it may keep copies.
    pub fn new(worker: &PinnedWorker, experiment: &str, spools: &[PathBuf]) -> Self {
        let name = worker.path.file_name().unwrap_or_default();
        let copy_in =
            |spool: &PathBuf| folder_of(experiment, spool).join(&worker.sha256).join(name);
        Self {
            sha256: worker.sha256.clone(),
            copies: spools.iter().map(copy_in).collect(),
        }
    }

    /// Chooses the file to start: the installed worker while it is the pinned one, or else a copy.
    pub fn file_to_start(&self, installed: &Path, hashes: &Hashes) -> Result<PathBuf, WorkerLost> {
        let copies = self.copies.iter().map(PathBuf::as_path);
        let mut candidates = std::iter::once(installed).chain(copies);
        match candidates.find(|file| self.is_runnable_at(file, hashes)) {
            Some(file) => Ok(file.into()),
            None => Err(WorkerLost(installed.into())),
        }
    }

    fn is_runnable_at(&self, file: &Path, hashes: &Hashes) -> bool {
        is_executable(file) && hashes.of(file).is_ok_and(|hash| hash == self.sha256)
    }
}

/// Makes the copies of workers.
///
/// Each experiment has a folder of its own, so that removing it needs no knowledge of the other
/// experiments, or of the other data folders that share a spool. The copies of one worker are hard
/// links to each other, and never to the installed file, which can be overwritten in place.
#[derive(Default)]
pub struct Copier {
    /// By its hash, the latest copy of a worker.
    latest: Mutex<HashMap<String, PathBuf>>,
}

impl Copier {
    /// Keeps a copy of the installed worker in the first of the pin's places that can hold one.
    pub fn keep(&self, installed: &Path, pin: &Pin) -> io::Result<()> {
        let mut latest = self.latest.lock().expect("nothing panics under this lock");
        let mut failure = io::Error::other("there is no spool");
        for copy in &pin.copies {
            match place(installed, latest.get(&pin.sha256), copy) {
                Ok(()) => {
                    latest.insert(pin.sha256.clone(), copy.clone());
                    return Ok(());
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

/// Puts an executable at `copy`: a link to an `earlier` copy that is still there, or a new one.
fn place(installed: &Path, earlier: Option<&PathBuf>, copy: &Path) -> io::Result<()> {
    let folder = copy.parent().expect("a copy is in a folder");
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    let is_there =
        copy.exists() || earlier.is_some_and(|earlier| fs::hard_link(earlier, copy).is_ok());
    if is_there {
        return Ok(());
    }
    copy_executable(installed, copy)
}

/// Removes the copies of an experiment that launches nothing more.
pub fn release(experiment: &str, spools: &[PathBuf]) {
    for spool in spools {
        let folder = folder_of(experiment, spool);
        if folder.exists()
            && let Err(error) = fs::remove_dir_all(&folder)
        {
            tracing::warn!(
                "{} is no longer needed, but cannot be removed: {error}",
                folder.display()
            );
        }
    }
}

/// Copies the runner of this process into the folder of a job, and gives the path of the copy.
pub fn copy_runner(folder: &Path) -> io::Result<PathBuf> {
    let copy = folder.join("ranksweep");
    copy_executable(THIS_RUNNER.as_ref(), &copy)?;
    Ok(copy)
}

fn folder_of(experiment: &str, spool: &Path) -> PathBuf {
    spool.join(format!("pinned-{experiment}"))
}

/// Copies a file by renaming it into place. It leaves nothing if the copy could not be run.
fn copy_executable(original: &Path, copy: &Path) -> io::Result<()> {
    let folder = copy.parent().expect("a copy is in a folder");
    let mut source = File::open(original)?;
    let disk = statvfs(folder)?;
    let free_bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
    if free_bytes < source.metadata()?.len() + HEADROOM_BYTES {
        return Err(io::ErrorKind::StorageFull.into());
    }
    let mut unfinished = tempfile::NamedTempFile::new_in(folder)?;
    unfinished
        .as_file()
        .set_permissions(Permissions::from_mode(0o500))?;
    if !is_executable(unfinished.path()) {
        return Err(io::Error::other(format!(
            "{} cannot hold executables",
            folder.display()
        )));
    }
    // Between two files this is `copy_file_range`, which shares their blocks where it can.
    io::copy(&mut source, unfinished.as_file_mut())?;
    unfinished.as_file().sync_all()?;
    Ok(unfinished.into_temp_path().persist(copy)?)
}

/// Tells whether a file may be run, which none may on a file system that is mounted `noexec`.
fn is_executable(file: &Path) -> bool {
    access(file, Access::EXEC_OK).is_ok()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use ranksweep_protocol::MpiFamily;

    use super::*;

    fn installed_in(folder: &Path) -> PinnedWorker {
        let path = folder.join("worker");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        PinnedWorker {
            sha256: Hashes::default().of(&path).unwrap(),
            path,
            mpi_family: MpiFamily::Other,
        }
    }

    #[test]
    fn experiments_share_one_copy_which_lasts_while_any_needs_it() {
        let folder = tempfile::tempdir().unwrap();
        let worker = installed_in(folder.path());
        // The first spool cannot be made, since a file is in its way.
        let spools = [worker.path.join("spool"), folder.path().join("spool")];
        let copier = Copier::default();
        let [first, second] = ["first", "second"].map(|uid| Pin::new(&worker, uid, &spools));
        for pin in [&first, &second, &second] {
            copier.keep(&worker.path, pin).unwrap();
        }
        let hashes = Hashes::default();
        assert_eq!(
            first.file_to_start(&worker.path, &hashes).unwrap(),
            worker.path
        );

        fs::write(&worker.path, "overwritten in place").unwrap();
        let copy = second.file_to_start(&worker.path, &hashes).unwrap();
        assert_eq!(copy.metadata().unwrap().nlink(), 2);
        release("first", &spools);
        assert!(first.file_to_start(&worker.path, &hashes).is_err());
        assert_eq!(fs::read(&copy).unwrap(), b"old");
        release("second", &spools);
        assert_eq!(fs::read_dir(&spools[1]).unwrap().count(), 0);
    }

    #[test]
    fn a_copy_of_anything_else_is_never_started() {
        let folder = tempfile::tempdir().unwrap();
        let worker = installed_in(folder.path());
        let pin = Pin::new(&worker, "uid", &[folder.path().into()]);
        fs::write(&worker.path, "replaced between the hash and the copy").unwrap();
        Copier::default().keep(&worker.path, &pin).unwrap();
        assert!(pin.file_to_start(&worker.path, &Hashes::default()).is_err());
    }
}
