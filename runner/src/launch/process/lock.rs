//! One launch at a time on a machine, also across the data folders of one user.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::PathBuf;

use rustix::process::geteuid;

use super::marked::{clear, is_tag};
use super::thread::on_thread;
use crate::base::text::digest;

const FOLDER_VARIABLE: &str = "RANKSWEEP_LOCK_DIR";

/// Held until it is dropped. Its file names the holder's launch.
pub struct MachineLock(File);

impl MachineLock {
    /// The folder that holds this user's locks.
    pub fn folder() -> PathBuf {
        match std::env::var_os(FOLDER_VARIABLE) {
            Some(given) => given.into(),
            None => format!("/tmp/ranksweep-{}", geteuid().as_raw()).into(),
        }
    }

    /// Takes a machine's lock for the launch with `tag`, and clears what a killed holder left.
    ///
    /// `waiting` is awaited first if another process has the lock.
    pub async fn take(
        machine: &str,
        tag: &str,
        waiting: impl Future<Output = ()>,
    ) -> io::Result<Self> {
        let path = make_folder()?.join(format!("{}.lock", digest(&machine, 16)));
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                waiting.await;
                file = on_thread(move |_| file.lock().map(|()| file)).await?;
            }
        }
        let mut last_tag = String::new();
        file.read_to_string(&mut last_tag)?;
        if is_tag(&last_tag) {
            clear(&last_tag, true).await;
        }
        file.write_all_at(tag.as_bytes(), 0)?;
        if last_tag.len() > tag.len() {
            file.set_len(tag.len() as u64)?;
        }
        Ok(Self(file))
    }
}

impl Drop for MachineLock {
    fn drop(&mut self) {
        _ = self.0.set_len(0);
    }
}

/// Makes the folder of the locks. In the shared `/tmp`, it must be this user's own.
fn make_folder() -> io::Result<PathBuf> {
    let folder = MachineLock::folder();
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)?;
    let is_given = std::env::var_os(FOLDER_VARIABLE).is_some();
    if !is_given && folder.symlink_metadata()?.uid() != geteuid().as_raw() {
        let folder = folder.display();
        let message = format!("{folder} belongs to another user: set {FOLDER_VARIABLE}");
        return Err(io::Error::other(message));
    }
    Ok(folder)
}
