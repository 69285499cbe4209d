//! The folders of failed launches, which are kept within bounds for people to look at.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::room::{bytes_in, disk_of};
use crate::base::limits;

/// Whatever starts so gets removed in time, and the spool may be a folder that people use too.
const PREFIX: &str = "ranksweep-kept-";

/// Kept folders take at most one part in this many of the room that the disk has without them.
const PARTS_OF_DISK: u64 = 4;

struct KeptFolder {
    path: PathBuf,
    bytes: u64,
}

/// Names a kept folder of the experiment with this uid.
pub fn kept_name(experiment: &str, tag: &str) -> String {
    format!("{PREFIX}{experiment}-{tag}")
}

/// Moves a launch's folder among the kept ones of `spool`, and removes the oldest to make room.
///
/// Gives its new path, or `None` if it alone is more than they may take.
pub fn keep(folder: &Path, spool: &Path, experiment: &str, tag: &str) -> Option<PathBuf> {
    let newcomer = KeptFolder {
        path: spool.join(kept_name(experiment, tag)),
        bytes: bytes_in(folder),
    };
    let older = newest_first(spool);
    let taken_bytes = newcomer.bytes + older.iter().map(|kept| kept.bytes).sum::<u64>();
    let room_without = disk_of(spool).map_or(u64::MAX, |disk| disk.free_bytes + taken_bytes);
    let allowed_bytes = limits::KEPT_BYTES.min(room_without / PARTS_OF_DISK);
    if newcomer.bytes > allowed_bytes {
        return None;
    }
    // The folder's time says when it was kept, whatever the program did to it.
    _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
    fs::rename(folder, &newcomer.path).ok()?;

    let mut bytes_so_far = newcomer.bytes;
    for (count_so_far, kept) in (2..).zip(older) {
        bytes_so_far += kept.bytes;
        if count_so_far > limits::KEPT_FOLDERS || bytes_so_far > allowed_bytes {
            _ = fs::remove_dir_all(kept.path);
        }
    }
    Some(newcomer.path)
}

/// Removes the kept folders of the experiment with this uid.
pub fn discard_kept(spool: &Path, experiment: &str) {
    for path in starting_with(spool, &kept_name(experiment, "")) {
        _ = fs::remove_dir_all(path);
    }
}

fn newest_first(spool: &Path) -> Vec<KeptFolder> {
    let mut paths = starting_with(spool, PREFIX);
    paths.sort_by_cached_key(|path| Reverse(path.metadata().and_then(|kept| kept.modified()).ok()));
    let measured = |path: PathBuf| KeptFolder {
        bytes: bytes_in(&path),
        path,
    };
    paths.into_iter().map(measured).collect()
}

fn starting_with(spool: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(spool).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_folders_are_kept() {
        let spool = tempfile::tempdir().unwrap();
        let spool = spool.path();
        let mut kept = Vec::new();
        for launch in 0..limits::KEPT_FOLDERS + 3 {
            let folder = spool.join("work");
            fs::create_dir(&folder).unwrap();
            let experiment = if launch % 2 == 0 { "even" } else { "odd" };
            kept.push(keep(&folder, spool, experiment, &launch.to_string()).unwrap());
        }
        let (oldest, newest) = kept.split_at(3);
        assert!(!oldest.iter().any(|path| path.exists()));
        assert!(newest.iter().all(|path| path.exists()));

        discard_kept(spool, "odd");
        assert_eq!(starting_with(spool, "").len(), limits::KEPT_FOLDERS / 2);
    }
}
