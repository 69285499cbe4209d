//! Checks a commit out into a folder of its own, with its submodules.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::error::GitError;
use super::repository::{Repository, hash_of};
use crate::base::text::plain;

const PROMISOR: &str = "remote.origin.promisor";

type Result<T> = std::result::Result<T, GitError>;

impl Repository {
    /// Makes `target` a checkout of the commit with this full hash.
    ///
    /// It borrows this repository's objects, and has its tags, so that `git describe` works in a
    /// build. `mark` is a variable and its value, which each process gets.
    pub async fn check_out(&self, hash: &str, target: &Path, mark: (&str, &str)) -> Result<()> {
        let origin = self.origin().await?;
        let login_of_origin = origin.as_ref().and_then(|remote| remote.login.clone());
        let git = Git {
            folder: target.into(),
            login: self.git.login.clone().or(login_of_origin),
            mark: Some((mark.0.into(), mark.1.into())),
        };
        let working_tree = self.working_tree().await?;
        let top = working_tree.as_ref().unwrap_or(&self.git.folder);
        fs::create_dir_all(target)?;
        let options = ["clone", "--quiet", "--shared", "--no-checkout", "--"].map(OsStr::new);
        git.run(&[&options[..], &[top.as_os_str(), ".".as_ref()]].concat())
            .await?;
        // The objects of a shallow clone cannot be borrowed, and only its branches were copied.
        if hash_of(&git, hash).await?.is_none() {
            git.run(&["fetch", "--quiet", "--update-shallow", "origin", hash])
                .await?;
        }
        // The relative URL of a submodule starts from there.
        if let Some(origin) = &origin {
            git.run(&["config", "--", "remote.origin.url", &origin.url])
                .await?;
        }
        // What a partial clone lacks has to come from its origin.
        let is_partial = self.git.ask(&["config", "--bool", PROMISOR]).await?;
        if is_partial.as_deref() == Some("true") {
            git.run(&["config", PROMISOR, "true"]).await?;
        }
        git.run(&["checkout", "--quiet", "--detach", hash, "--"])
            .await?;
        add_submodules(git, working_tree).await
    }
}

/// Refuses a checkout that lacks a file. Git leaves out what it cannot read, and still succeeds.
async fn check_whole(git: &Git) -> Result<()> {
    let missing = git.run(&["ls-files", "--deleted"]).await?;
    match missing.lines().next() {
        Some(file) => Err(GitError::FileMissing(plain(file))),
        None => Ok(()),
    }
}

/// Checks out submodules at any depth. Each comes from the user's own `working_tree` if that has
/// its commit, which needs no network and finds commits that were never pushed.
async fn add_submodules(top: Git, working_tree: Option<PathBuf>) -> Result<()> {
    let mut pending = vec![(top, working_tree)];
    while let Some((git, working_tree)) = pending.pop() {
        check_whole(&git).await?;
        for (name, path) in submodules(&git).await? {
            let Some(hash) = git
                .ask(&["rev-parse", "--verify", &format!("HEAD:{path}")])
                .await?
            else {
                // The list still has a submodule that was removed.
                continue;
            };
            git.run(&["submodule", "--quiet", "init", "--", &path])
                .await?;
            let key = format!("submodule.{name}.url");
            let url = git.run(&["config", "--get", &key]).await?;
            let own_copy = working_tree.as_ref().map(|tree| tree.join(&path));
            if let Some(copy) = &own_copy
                && hash_of(&git.in_folder(copy), &hash).await?.is_some()
            {
                git.run(&["config", &key, &copy.to_string_lossy()]).await?;
            }
            git.run(&["submodule", "--quiet", "update", "--checkout", "--", &path])
                .await?;
            let inner = git.in_folder(&git.folder.join(&path));
            inner
                .run(&["config", "--", "remote.origin.url", &url])
                .await?;
            pending.push((inner, own_copy));
        }
    }
    Ok(())
}

/// The name and the path of each submodule that a checkout lists.
async fn submodules(git: &Git) -> Result<Vec<(String, String)>> {
    let pattern = r"^submodule\..*\.path$";
    let words = [
        "config",
        "--null",
        "--file",
        ".gitmodules",
        "--get-regexp",
        pattern,
    ];
    let listing = git.ask(&words).await?.unwrap_or_default();
    let name_and_path = |entry: &str| {
        let (key, path) = entry.split_once('\n')?;
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        Some((name.to_owned(), path.to_owned()))
    };
    Ok(listing.split('\0').filter_map(name_and_path).collect())
}
