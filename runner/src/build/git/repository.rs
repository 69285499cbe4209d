//! A program's repository, and the commits that revisions name in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::Pattern;
use itertools::Itertools;

use super::command::{Git, failure};
use super::commit::{Commit, LOG_FORMAT, short_hash};
use super::error::GitError;
use super::mirror;
use super::remote::Remote;
use super::uncommitted::{status, working_tree_of};
use crate::base::text::{clip, plain};
use crate::experiment::settings::GitPlace;
use crate::experiment::spec::is_revision;

type Result<T> = std::result::Result<T, GitError>;

const LOCAL_BRANCHES: &str = "refs/heads/";
const FETCHED_BRANCHES: &str = "refs/remotes/origin/";

pub struct Repository {
    /// It runs in the user's folder, or in the mirror of a URL.
    pub(super) git: Git,
    /// The folder or the URL, as messages show it.
    pub(super) place: String,
    pub(super) is_shallow: bool,
    is_bare: bool,
}

impl Repository {
    /// Opens a repository as it is now, which for a URL means fetching it into the data folder.
    pub async fn open(place: &GitPlace, data_folder: &Path) -> Result<Self> {
        Self::open_unless_stale(place, data_folder, None).await
    }

    /// Opens a repository that has the commit with this full hash. A URL is fetched only if need be.
    pub async fn open_with(hash: &str, place: &GitPlace, data_folder: &Path) -> Result<Self> {
        let repository = Self::open_unless_stale(place, data_folder, Some(hash)).await?;
        if hash_of(&repository.git, hash).await?.is_none() {
            return Err(GitError::CommitGone {
                hash: short_hash(hash).into(),
                place: repository.place,
            });
        }
        Ok(repository)
    }

    async fn open_unless_stale(
        place: &GitPlace,
        data_folder: &Path,
        wanted: Option<&str>,
    ) -> Result<Self> {
        let mut git = Git::default();
        let place = match place {
            GitPlace::Folder(folder) => {
                git.folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
                git.folder.display().to_string()
            }
            GitPlace::Url(url) => {
                let remote = Remote::parse(url);
                git.folder = std::path::absolute(mirror::folder_of(&remote, data_folder))?;
                git.login = remote.login.clone();
                let has_wanted = match wanted {
                    Some(hash) => hash_of(&git, hash).await?.is_some(),
                    None => false,
                };
                mirror::mark_used(&git.folder);
                if !has_wanted {
                    mirror::update(&git, &remote).await?;
                }
                remote.url
            }
        };
        let question = [
            "rev-parse",
            "--is-shallow-repository",
            "--is-bare-repository",
        ];
        let answers = match git.run(&question).await {
            Err(GitError::Failed { complaint, .. }) => {
                return Err(GitError::NoRepository { place, complaint });
            }
            answers => answers?,
        };
        Ok(Self {
            git,
            place,
            is_shallow: answers.starts_with("true"),
            is_bare: answers.ends_with("true"),
        })
    }

    /// Finds the one commit that a revision names. A branch that was only fetched counts too.
    pub async fn resolve(&self, revision: &str) -> Result<Commit> {
        let hash = self.resolve_hash(revision).await?;
        let line = self
            .git
            .run(&["log", "-1", LOG_FORMAT, &hash, "--"])
            .await?;
        let position = if self.is_shallow {
            None
        } else {
            Some(self.count_along_first_parents(&hash).await?)
        };
        read_commit(&line, position)
    }

    /// As [`Self::resolve`], but gives only the full hash.
    pub async fn resolve_hash(&self, revision: &str) -> Result<String> {
        if !is_revision(revision) {
            return Err(GitError::NoRevision(clip(&plain(revision), 80)));
        }
        self.refuse_ambiguity(revision).await?;
        for name in [revision, &format!("{FETCHED_BRANCHES}{revision}")] {
            if let Some(hash) = hash_of(&self.git, name).await? {
                return Ok(hash);
            }
        }
        let place = self.place.clone();
        Err(if self.is_shallow {
            let lacking = format!("the revision `{revision}`");
            GitError::Shallow { place, lacking }
        } else {
            let revision = revision.into();
            GitError::Unknown { revision, place }
        })
    }

    /// Refuses a name that several of a tag, a branch and the start of a hash give different
    /// meanings. Git would take the first, with only a warning.
    async fn refuse_ambiguity(&self, revision: &str) -> Result<()> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let folders = ["refs/tags/", LOCAL_BRANCHES, "refs/remotes/"];
        let mut candidates = folders.map(|folder| format!("{folder}{name}")).to_vec();
        if name.chars().all(|c| c.is_ascii_hexdigit()) {
            let option = format!("--disambiguate={name}");
            let objects = self.git.ask(&["rev-parse", &option]).await?;
            candidates.extend(objects.unwrap_or_default().lines().map(String::from));
        }
        let mut meanings = BTreeMap::new();
        for candidate in candidates {
            if let Some(hash) = hash_of(&self.git, &candidate).await? {
                meanings.insert(hash, candidate);
            }
        }
        if meanings.len() > 1 {
            return Err(GitError::Ambiguous {
                revision: name.into(),
                meanings: meanings.into_values().sorted().collect(),
            });
        }
        Ok(())
    }

    pub(super) async fn count_along_first_parents(&self, commits: &str) -> Result<u64> {
        let words = ["rev-list", "--count", "--first-parent", commits, "--"];
        let count = self.git.run(&words).await?;
        count
            .parse()
            .map_err(|_| failure(&words, "it gave no number".into()))
    }

    /// Refuses a commit that a token may not choose. `branches` are those of the program's source,
    /// and `revision` is what the message calls the commit.
    pub async fn check_allowed(
        &self,
        revision: &str,
        hash: &str,
        branches: &[String],
    ) -> Result<()> {
        let (branches, patterns) = if branches.is_empty() {
            let default = Vec::from_iter(self.default_branch().await?);
            let patterns = default.iter().map(|name| Pattern::escape(name)).collect();
            (default, patterns)
        } else {
            (branches.to_vec(), branches.to_vec())
        };
        let patterns = patterns
            .iter()
            .flat_map(|text| Pattern::new(text))
            .collect_vec();
        let is_allowed = |reference: &str| {
            let branch = reference.strip_prefix(LOCAL_BRANCHES);
            let branch = branch.or_else(|| reference.strip_prefix(FETCHED_BRANCHES));
            patterns.iter().any(|pattern| {
                // What is no branch, such as a stranger's pull request, must be asked for in full.
                let is_in_full = pattern.as_str().starts_with("refs/");
                let name = if is_in_full { Some(reference) } else { branch };
                name.is_some_and(|name| pattern.matches(name))
            })
        };
        if self.references_with(hash).await?.lines().any(is_allowed) {
            return Ok(());
        }
        let revision = revision.into();
        Err(GitError::NotAllowed { revision, branches })
    }

    /// The full names of the branches and tags whose history has a commit, one in each line.
    pub(super) async fn references_with(&self, hash: &str) -> Result<String> {
        let words = ["for-each-ref", "--format=%(refname)", "--contains", hash];
        self.git.run(&words).await
    }

    /// Finds the default branch. In a working tree that is not simply the one that is checked out,
    /// which may be anybody's work under review.
    pub async fn default_branch(&self) -> Result<Option<String>> {
        let of_origin = self.branch_behind("refs/remotes/origin/HEAD", FETCHED_BRANCHES);
        if let Some(branch) = of_origin.await? {
            return Ok(Some(branch));
        }
        if !self.is_bare {
            let folders = [LOCAL_BRANCHES, FETCHED_BRANCHES];
            for (name, folder) in ["main", "master"].into_iter().cartesian_product(folders) {
                if hash_of(&self.git, &format!("{folder}{name}"))
                    .await?
                    .is_some()
                {
                    return Ok(Some(name.into()));
                }
            }
        }
        self.branch_behind("HEAD", LOCAL_BRANCHES).await
    }

    async fn branch_behind(&self, symbol: &str, folder: &str) -> Result<Option<String>> {
        let reference = self.git.ask(&["symbolic-ref", "--quiet", symbol]).await?;
        Ok(reference.and_then(|name| name.strip_prefix(folder).map(String::from)))
    }

    /// The tracked files of the working tree that differ from its commit. A mirror has none.
    pub async fn uncommitted_files(&self) -> Result<Vec<PathBuf>> {
        let Some(top) = self.working_tree().await? else {
            return Ok(Vec::new());
        };
        status(&self.git, &top, &["--untracked-files=no".as_ref()]).await
    }

    pub(super) async fn working_tree(&self) -> Result<Option<PathBuf>> {
        working_tree_of(&self.git).await
    }

    /// The page of the remote, such as `https://example.org/lab/solver`, if it can be told.
    /// GitHub, GitLab and Gitea show a commit below it, at `/commit/HASH`.
    pub async fn web_address(&self) -> Option<String> {
        self.origin().await.ok()??.web_address()
    }

    pub(super) async fn origin(&self) -> Result<Option<Remote>> {
        let url = self
            .git
            .ask(&["config", "--get", "remote.origin.url"])
            .await?;
        Ok(url.as_deref().map(Remote::parse))
    }
}

/// The full hash of the commit that a name stands for, if there is one.
pub(super) async fn hash_of(git: &Git, name: &str) -> Result<Option<String>> {
    if name.starts_with('-') {
        return Ok(None);
    }
    let commit = format!("{name}^{{commit}}");
    git.ask(&["rev-parse", "--verify", "--quiet", &commit])
        .await
}

pub(super) fn read_commit(line: &str, position: Option<u64>) -> Result<Commit> {
    Commit::parse(line, position).ok_or_else(|| failure(&["log"], "it gave no commit".into()))
}
