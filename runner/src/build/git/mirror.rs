//! The copy in the data folder of a repository that is given by its URL.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use walkdir::WalkDir;

use super::command::Git;
use super::error::GitError;
use super::remote::Remote;
use crate::base::limits;
use crate::base::text::digest;

/// A mirror that was used within this time is never removed: a build may be borrowing its objects.
const LONGEST_USE: Duration = Duration::from_secs(86_400);

/// The ending of a folder that is being made or removed.
const UNFINISHED: &str = "part";

/// Two fetches into one mirror would fail on each other's locks, so they take turns.
static TURNS: Mutex<BTreeMap<PathBuf, Arc<tokio::sync::Mutex<()>>>> = Mutex::new(BTreeMap::new());

pub(super) fn folder_of(remote: &Remote, data_folder: &Path) -> PathBuf {
    let name = format!("{}.git", digest(&remote.url, 24));
    data_folder.join("repositories").join(name)
}

/// Puts a mirror last in line to be removed.
pub(super) fn mark_used(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.set_modified(SystemTime::now()));
}

/// Brings the mirror in git's folder up to date, or makes it.
pub(super) async fn update(git: &Git, remote: &Remote) -> Result<(), GitError> {
    let turn = {
        let mut turns = TURNS.lock().expect("nothing panics under this lock");
        turns.entry(git.folder.clone()).or_default().clone()
    };
    let _turn = turn.lock().await;
    // From a folder that is no repository, git would go up to one around it.
    let is_repository = ["HEAD", "objects", "refs"]
        .iter()
        .all(|name| git.folder.join(name).exists());
    let updated = if is_repository {
        git.run(&["fetch", "--quiet", "--prune", "origin"])
            .await
            .map(drop)
    } else {
        clone(git, remote).await
    };
    if let Some(mirrors) = git.folder.parent().map(Path::to_owned) {
        _ = tokio::task::spawn_blocking(move || trim(&mirrors)).await;
    }
    updated.map_err(|error| match error {
        GitError::Failed { complaint, .. } => GitError::Unreachable {
            place: remote.url.clone(),
            complaint,
        },
        other => other,
    })
}

/// Clones beside the mirror's place, so that one which is cut short is never taken for whole.
async fn clone(git: &Git, remote: &Remote) -> Result<(), GitError> {
    let unfinished = git.folder.with_extension(UNFINISHED);
    _ = fs::remove_dir_all(&unfinished);
    fs::create_dir_all(&unfinished)?;
    let words = ["clone", "--quiet", "--mirror", "--", &remote.url, "."];
    git.in_folder(&unfinished).run(&words).await?;
    _ = fs::remove_dir_all(&git.folder);
    Ok(fs::rename(unfinished, &git.folder)?)
}

/// Removes the clones that were cut short, and the mirrors used longest ago that pass the limits.
fn trim(mirrors: &Path) {
    let unused_for = |folder: &Path| folder.metadata().ok()?.modified().ok()?.elapsed().ok();
    let is_idle = |folder: &Path| unused_for(folder).is_some_and(|time| time > LONGEST_USE);
    let entries = fs::read_dir(mirrors).into_iter().flatten().flatten();
    let mut folders = entries.map(|entry| entry.path()).collect_vec();
    if !folders.iter().any(|folder| is_idle(folder)) {
        return;
    }
    folders.sort_by_cached_key(|folder| unused_for(folder));
    let mut kept_mirrors = 0;
    let mut kept_bytes = 0;
    for folder in folders {
        let files = WalkDir::new(&folder).into_iter().flatten();
        let sizes = files.filter_map(|entry| entry.metadata().ok());
        let bytes: u64 = sizes.map(|file| file.blocks() * 512).sum();
        let unfinished = folder.with_extension(UNFINISHED);
        let fits = folder != unfinished
            && kept_mirrors < limits::KEPT_REPOSITORIES
            && kept_bytes + bytes <= limits::KEPT_REPOSITORY_BYTES;
        if !fits && is_idle(&folder) {
            // One that is half removed must not be taken for whole.
            _ = fs::rename(&folder, &unfinished);
            _ = fs::remove_dir_all(&unfinished);
        } else {
            kept_mirrors += 1;
            kept_bytes += bytes;
        }
    }
}
