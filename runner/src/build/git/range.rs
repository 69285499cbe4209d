//! The commits between two revisions.

use super::commit::{Commit, LOG_FORMAT, short_hash};
use super::error::GitError;
use super::repository::{Repository, read_commit};
use crate::base::limits;

type Result<T> = std::result::Result<T, GitError>;

impl Repository {
    /// Lists the commits after `from` up to `to`, along first parents, the oldest first.
    ///
    /// There is at least one, since `from` must be an ancestor of `to`.
    pub async fn range(&self, from: &str, to: &str) -> Result<Vec<Commit>> {
        let start = self.resolve_hash(from).await?;
        let end = self.resolve(to).await?;
        if start == end.hash {
            let (from, to) = (from.into(), to.into());
            return Err(GitError::EmptyRange { from, to });
        }
        if !self.is_ancestor(&start, &end.hash).await? {
            return Err(self.explain_gap([from, to], [&start, &end.hash]).await?);
        }
        let range = format!("{start}..{}", end.hash);
        let count = self.count_along_first_parents(&range).await?;
        if count > limits::COMMITS_PER_RANGE {
            return Err(GitError::TooManyCommits(count));
        }
        let words = ["log", "--first-parent", LOG_FORMAT, &range, "--"];
        let newest_first = self.git.run(&words).await?;
        let mut commits = Vec::new();
        for (steps_back, line) in (0..).zip(newest_first.lines()) {
            let position = end.position.map(|last| last - steps_back);
            commits.push(read_commit(line, position)?);
        }
        commits.reverse();
        Ok(commits)
    }

    /// Whether one commit is in the history of another, or is that one. Both are full hashes.
    pub async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        let words = ["merge-base", "--is-ancestor", "--", older, newer];
        Ok(self.git.ask(&words).await?.is_some())
    }

    /// Finds out why no history leads from one end of a range to the other.
    async fn explain_gap(&self, revisions: [&str; 2], hashes: [&str; 2]) -> Result<GitError> {
        let [from, to] = revisions.map(String::from);
        let [start, end] = hashes;
        if self.is_ancestor(end, start).await? {
            return Ok(GitError::Reversed { from, to });
        }
        let fork = self.git.ask(&["merge-base", start, end]).await?;
        let fork = fork.map(|hash| short_hash(&hash).to_owned());
        Ok(if self.is_shallow && fork.is_none() {
            GitError::Shallow {
                place: self.place.clone(),
                lacking: format!("the commits from `{from}` to `{to}`"),
            }
        } else if self.references_with(start).await?.is_empty() {
            GitError::Rewritten { from, to, fork }
        } else {
            GitError::NoAncestor { from, to, fork }
        })
    }
}
