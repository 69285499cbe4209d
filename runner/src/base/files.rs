//! Writing a file in one step, and noticing that one has changed.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What changes when a file is replaced or rewritten. It is `None` for a missing file.
pub type Stamp = Option<FileVersion>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileVersion {
    inode: u64,
    bytes: u64,
    /// The seconds and nanoseconds of its last change.
    changed_at: (i64, i64),
}

pub fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some(FileVersion {
        inode: file.ino(),
        bytes: file.size(),
        changed_at: (file.ctime(), file.ctime_nsec()),
    })
}

/// Replaces a file in one step, with one that only its owner can read.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

/// Whether a write failed for lack of space, on the disk or in a quota.
pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
    )
}
