//! Space that is set aside in the data folder, since even deleting needs some on a full disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::base::error::{Error, Result};

const FILE: &str = "reserve";

/// A small disk gives a quarter of itself instead.
const USUAL_SIZE: u64 = 8 << 20;

/// SQLite's default, which the database keeps.
const PAGE_BYTES: u64 = 4096;

/// A disk with less than this free is full.
pub const LEAST_FREE: u64 = 1 << 20;

/// What the reserve leaves of a full disk, for the few small files that a process starts with.
const LEFT_FREE: u64 = 64 << 10;

#[derive(Clone)]
pub struct Reserve {
    folder: PathBuf,
    /// The number of loans that are out. The file changes only under this lock.
    loans: Arc<Mutex<usize>>,
}

/// While it lasts, the reserve's space is free for use if the disk is full.
pub struct Loan {
    reserve: Reserve,
    disk_was_full: bool,
}

impl Reserve {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            loans: Arc::default(),
        }
    }

    /// Fails if there is no room for new work. The reserve is made whole before any space counts.
    pub fn check_room(&self) -> Result<()> {
        let loans = self.loans();
        let missing = self.missing_bytes()?;
        let free = free_bytes(&self.folder)?;
        if free >= missing + LEAST_FREE {
            return Ok(self.grow(missing)?);
        }
        if *loans == 0 {
            self.grow(missing.min(free.saturating_sub(LEFT_FREE)))?;
        }
        Err(Error::DiskFull)
    }

    /// Frees the reserve if the disk is full. What is left of it is taken back after the last loan.
    pub fn lend(&self) -> Loan {
        let mut loans = self.loans();
        *loans += 1;
        let free = free_bytes(&self.folder).unwrap_or(u64::MAX);
        let missing = self.missing_bytes().unwrap_or(0);
        let disk_was_full = free < missing + LEAST_FREE;
        if disk_was_full {
            // If it cannot be removed, the write that needed its space reports the full disk.
            _ = std::fs::remove_file(self.folder.join(FILE));
        }
        Loan {
            reserve: self.clone(),
            disk_was_full,
        }
    }

    fn loans(&self) -> MutexGuard<'_, usize> {
        self.loans.lock().expect("nothing panics under this lock")
    }

    fn missing_bytes(&self) -> io::Result<u64> {
        let wanted = whole_size(&self.folder)?;
        let held = self.folder.join(FILE).metadata();
        Ok(wanted.saturating_sub(held.map_or(0, |file| file.len())))
    }

    fn grow(&self, bytes: u64) -> io::Result<()> {
        if bytes > 0 {
            let path = self.folder.join(FILE);
            let mut file = File::options().append(true).create(true).open(path)?;
            io::copy(&mut io::repeat(0).take(bytes), &mut file)?;
        }
        Ok(())
    }
}

impl Loan {
    /// Whether the borrower has little more than the reserve to work in.
    pub fn disk_was_full(&self) -> bool {
        self.disk_was_full
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        *self.reserve.loans() -= 1;
        // This refills the reserve as far as the disk allows, before something else takes the space.
        _ = self.reserve.check_room();
    }
}

/// The size of a whole reserve on the disk of `folder`.
fn whole_size(folder: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok(USUAL_SIZE.min(disk.f_blocks.saturating_mul(disk.f_frsize) / 4))
}

/// The pages that the write-ahead log may gather before they are added to the database.
///
/// They take half of the reserve, which leaves the other half for the write that frees space. If
/// the database had no room for them, the log could never be emptied, and no space given back.
pub fn most_logged_pages(folder: &Path) -> io::Result<u64> {
    Ok(whole_size(folder)? / 2 / PAGE_BYTES)
}

/// The space that this user may still fill on the disk of `path`.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}
