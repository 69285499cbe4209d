//! One launch at a time on a machine, also across the data folders of one user.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::PathBuf;

use super::{clear, is_tag};
use crate::base::text::digest;

/// Held until it is dropped. Its file names the holder's launch.
pub struct MachineLock(File);

impl MachineLock {
    /// `waiting` is awaited first if another process has the lock.
    pub async fn take(
        machine: &str,
        tag: &str,
        waiting: impl Future<Output = ()>,
    ) -> io::Result<Self> {
        let path = folder()?.join(format!("{}.lock", digest(&machine, 16)));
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
                // A thread of its own, which nothing waits for if this future is dropped.
                let (sender, receiver) = tokio::sync::oneshot::channel();
                std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
                file = receiver.await.map_err(io::Error::other)??;
            }
        }
        let mut left = String::new();
        file.read_to_string(&mut left)?;
        if is_tag(&left) {
            clear(&left, true).await;
        }
        file.write_all_at(tag.as_bytes(), 0)?;
        file.set_len(tag.len() as u64)?;
        Ok(Self(file))
    }
}

impl Drop for MachineLock {
    fn drop(&mut self) {
        _ = self.0.set_len(0);
    }
}

fn folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let given = std::env::var_os("RANKSWEEP_LOCK_DIR").map(PathBuf::from);
    let folder = given
        .clone()
        .unwrap_or_else(|| format!("/tmp/ranksweep-{user}").into());
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)?;
    if given.is_none() && folder.symlink_metadata()?.uid() != user {
        return Err(io::Error::other(format!(
            "{} belongs to another user: set RANKSWEEP_LOCK_DIR",
            folder.display()
        )));
    }
    Ok(folder)
}
