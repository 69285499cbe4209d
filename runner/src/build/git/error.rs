//! Why git could not give what was asked for. No message holds a URL's credentials.

use crate::base::error::Error;
use crate::base::limits;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error(
        "a program with a `source` needs git, and there is no `git` on the PATH: \
         install it (on Debian or Ubuntu: apt install git)"
    )]
    NoGit,
    #[error("`git {action}` failed: {complaint}")]
    Failed { action: String, complaint: String },
    #[error(
        "{place} cannot be read as a git repository ({complaint}): \
         correct `git` in the program's `source`"
    )]
    NoRepository { place: String, complaint: String },
    #[error(
        "{place} cannot be fetched ({complaint}): check `git` in the program's `source`, \
         and that this user can clone it without being asked for a password"
    )]
    Unreachable { place: String, complaint: String },
    #[error("`{0}` does not name one commit: give a branch, a tag or a hash, with no dash first")]
    NoRevision(String),
    #[error(
        "{place} has no revision `{revision}`: \
         check its spelling, and that it has been committed, and pushed or fetched there"
    )]
    Unknown { revision: String, place: String },
    #[error("the revision `{revision}` is ambiguous: write one of {}", .meanings.join(", "))]
    Ambiguous {
        revision: String,
        meanings: Vec<String>,
    },
    #[error(
        "{place} is a shallow clone, which lacks {lacking}: \
         run `git fetch --unshallow` there, or clone it with its whole history"
    )]
    Shallow { place: String, lacking: String },
    #[error("`{from}` and `{to}` are the same commit: give an older one first")]
    EmptyRange { from: String, to: String },
    #[error("`{from}` is not an ancestor of `{to}`, but comes after it: give the older one first")]
    Reversed { from: String, to: String },
    #[error("`{from}` is not an ancestor of `{to}`: {}", start_instead(.fork))]
    NoAncestor {
        from: String,
        to: String,
        /// The last commit that the two have in common.
        fork: Option<String>,
    },
    #[error(
        "`{from}` is not an ancestor of `{to}`, and is on no branch, \
         as happens when a branch is rewritten: {}",
        start_instead(.fork)
    )]
    Rewritten {
        from: String,
        to: String,
        fork: Option<String>,
    },
    #[error(
        "the range has {0} commits, more than the limit of {limit}: split it, or start later",
        limit = limits::COMMITS_PER_RANGE
    )]
    TooManyCommits(u64),
    #[error(
        "{place} no longer has the commit {hash}, as happens when a branch is rewritten: \
         submit the experiment anew"
    )]
    CommitGone { hash: String, place: String },
    #[error(
        "`{revision}` is on none of the branches that a token may choose from ({}): give one of \
         them as the `revision` or as the end of the range, have the operator list its branch under \
         `branches` of the program's `source`, or run it from the command line of the data folder's \
         owner",
        .branches.join(", ")
    )]
    NotAllowed {
        revision: String,
        branches: Vec<String>,
    },
    #[error(
        "git cannot read the file {0} of that commit: run `git fsck` in the repository, or clone it anew"
    )]
    FileMissing(String),
    #[error("a copy of the repository cannot be written: {0}")]
    Unwritable(#[from] std::io::Error),
}

fn start_instead(fork: &Option<String>) -> String {
    match fork {
        Some(hash) => format!("start from {hash}, where their histories part"),
        None => "they share no history, so give two commits of one branch".into(),
    }
}

impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        match error {
            GitError::Unwritable(cause) => cause.into(),
            other => Self::invalid(other.to_string()),
        }
    }
}
