//! Reads the files that `keep` names out of a launch's folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use rustix::fs::OFlags;
use walkdir::WalkDir;

use crate::base::limits;
use crate::launch::outcome::{FileContent, KeptFile, Omission};

/// As in a shell, `*` stops at a slash and passes over hidden files.
const AS_IN_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// Reads what fits any of `names`, and tells of each file or name that gives nothing. This blocks.
///
/// Names are only held against what the folder has, and no link is followed, so that nothing
/// outside it can be reached.
pub fn read_kept_files(folder: &Path, names: &[String]) -> Vec<KeptFile> {
    let entries = entries_of(folder);
    let mut files = Vec::new();
    let mut fitting = BTreeSet::new();
    for name in names.iter().unique() {
        let pattern = Pattern::new(name).ok();
        let fits = |entry: &&PathBuf| {
            let fits_wildcard = |it: &Pattern| it.matches_path_with(entry, AS_IN_A_SHELL);
            entry.as_os_str() == name.as_str() || pattern.as_ref().is_some_and(fits_wildcard)
        };
        let mut of_name = entries.iter().filter(fits).peekable();
        if of_name.peek().is_none() {
            files.push(KeptFile {
                name: name.clone(),
                content: Err(Omission::Missing),
            });
        }
        fitting.extend(of_name);
    }

    let mut bytes_left = limits::FILE_BYTES_PER_LAUNCH;
    let looked_at = fitting.into_iter().take(limits::FILES_PER_LAUNCH + 1);
    for (index, entry) in looked_at.enumerate() {
        let content = if index < limits::FILES_PER_LAUNCH {
            read_plain_file(&folder.join(entry), bytes_left)
        } else {
            Err(Omission::TooMany)
        };
        if let Ok(FileContent(bytes)) = &content {
            bytes_left -= bytes.len() as u64;
        }
        let name = entry.to_string_lossy().into();
        files.push(KeptFile { name, content });
    }
    files
}

/// Lists all that lies below `folder` and is no folder itself, by its path from there.
fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_root_links(false).min_depth(1);
    walk.into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.into()))
        .collect()
}

fn read_plain_file(path: &Path, most_bytes: u64) -> Result<FileContent, Omission> {
    let unreadable = |error: io::Error| Omission::Unreadable(error.to_string());
    let metadata = path.symlink_metadata().map_err(unreadable)?;
    // A file with a second name may be a hard link to any file of the owner's.
    if !metadata.is_file() || metadata.nlink() > 1 {
        return Err(Omission::NotPlain);
    }
    if metadata.len() > most_bytes {
        return Err(Omission::LaunchFull(metadata.len()));
    }
    // Should it have been replaced meanwhile, no link is followed and no pipe is waited for.
    let file = File::options()
        .read(true)
        .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32)
        .open(path)
        .map_err(unreadable)?;
    let mut bytes = Vec::new();
    let mut content = file.take(metadata.len());
    content.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(FileContent(bytes))
}
