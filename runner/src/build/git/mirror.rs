//! The copy in the data folder of a repository that is given by its URL.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::command::Git;
use super::error::GitError;
use super::remote::Remote;
use crate::base::text::digest;

/// Two fetches into one mirror would fail on each other's locks, so they take turns.
static TURNS: Mutex<BTreeMap<PathBuf, Arc<tokio::sync::Mutex<()>>>> = Mutex::new(BTreeMap::new());

pub(super) fn folder_of(remote: &Remote, data_folder: &Path) -> PathBuf {
    let name = format!("{}.git", digest(&remote.url, 24));
    data_folder.join("repositories").join(name)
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
    let unfinished = git.folder.with_extension("part");
    _ = fs::remove_dir_all(&unfinished);
    fs::create_dir_all(&unfinished)?;
    let words = ["clone", "--quiet", "--mirror", "--", &remote.url, "."];
    git.in_folder(&unfinished).run(&words).await?;
    _ = fs::remove_dir_all(&git.folder);
    Ok(fs::rename(unfinished, &git.folder)?)
}
