//! The two locks that make a process the one owner of a data folder.
//!
//! An `flock` on `owner.lock` is what every release takes, but on GPFS it holds on one host only.
//! An `fcntl` lock on `hosts.lock` holds on all. They cannot share a file, since NFS turns the first
//! kind into the second, and the two would then exclude each other.
//!
//! A process loses an `fcntl` lock when it closes any descriptor of that file. So `hosts.lock` is
//! opened only under the `flock`, which also keeps out the rest of this process, and is closed before
//! the `flock` is given up.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

const OWNER_FILE: &str = "owner.lock";
const HOSTS_FILE: &str = "hosts.lock";

pub struct OwnerLock {
    /// `None` once it is released.
    hosts_file: Mutex<Option<File>>,
    owner_file: File,
}

/// What came of an attempt to take the locks.
pub enum Locking {
    Taken(OwnerLock),
    /// Another process has them, and has left this notice.
    Held {
        notice: String,
    },
}

impl OwnerLock {
    pub fn try_take(folder: &Path) -> io::Result<Locking> {
        let owner_file = open_lock(&folder.join(OWNER_FILE))?;
        match owner_file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(held(&owner_file)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let hosts_file = open_lock(&folder.join(HOSTS_FILE))?;
        match fcntl_lock(&hosts_file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(Locking::Taken(Self {
                hosts_file: Mutex::new(Some(hosts_file)),
                owner_file,
            })),
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(held(&owner_file)),
            Err(error) => Err(error.into()),
        }
    }

    /// Writes what other processes read when they find the folder taken, over the last notice.
    pub fn write_notice(&self, notice: &[u8]) -> io::Result<()> {
        self.owner_file.write_all_at(notice, 0)
    }

    pub fn erase_notice(&self) -> io::Result<()> {
        self.owner_file.set_len(0)
    }

    pub fn release(&self) {
        let hosts_file = self.hosts_file.lock();
        hosts_file.unwrap_or_else(PoisonError::into_inner).take();
        _ = self.owner_file.unlock();
    }
}

impl Drop for OwnerLock {
    fn drop(&mut self) {
        self.release();
    }
}

/// Opens a file to be locked, and makes it if there is none.
pub fn open_lock(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)
}

fn held(owner_file: &File) -> Locking {
    let notice = io::read_to_string(owner_file).unwrap_or_default();
    Locking::Held { notice }
}
