//! Which of the files that a launch takes from a working tree are in no commit as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::error::GitError;

/// The most names in one command line.
const NAMES_AT_ONCE: usize = 500;

/// Lists the files at or below `paths` that are changed, untracked or ignored. Each is held against
/// the working tree that it lies in, which need not be the program's. One in none is left out.
pub async fn uncommitted_among(paths: &BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>, GitError> {
    let mut names_by_folder: BTreeMap<&Path, Vec<&OsStr>> = BTreeMap::new();
    for path in paths {
        let (folder, name) = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if path.is_symlink() || !path.is_dir() => (folder, name),
            _ => (path.as_path(), ".".as_ref()),
        };
        names_by_folder.entry(folder).or_default().push(name);
    }

    let mut uncommitted = BTreeSet::new();
    for (folder, names) in names_by_folder {
        let git = Git::default().in_folder(folder);
        let Some(top) = working_tree_of(&git).await? else {
            continue;
        };
        for names in names.chunks(NAMES_AT_ONCE) {
            let options = ["--untracked-files=all", "--ignored", "--"].map(OsStr::new);
            uncommitted.extend(status(&git, &top, &[&options, names].concat()).await?);
        }
    }
    Ok(uncommitted)
}

/// The top of the working tree in which git runs, if it runs in one.
pub(super) async fn working_tree_of(git: &Git) -> Result<Option<PathBuf>, GitError> {
    let top = git.ask(&["rev-parse", "--show-toplevel"]).await?;
    Ok(top.filter(|top| !top.is_empty()).map(PathBuf::from))
}

/// The files that `git status` lists with these options, in the working tree at `top`.
pub(super) async fn status(
    git: &Git,
    top: &Path,
    options: &[&OsStr],
) -> Result<Vec<PathBuf>, GitError> {
    let words = ["status", "--porcelain", "-z", "--no-renames"].map(OsStr::new);
    let listing = git.run(&[&words, options].concat()).await?;
    // Each entry is two letters for its state, a space, and its path.
    let paths = listing.split('\0').filter_map(|entry| entry.get(3..));
    Ok(paths.map(|path| top.join(path)).collect())
}
