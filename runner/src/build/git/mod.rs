//! What ranksweep asks of git, through the `git` command. It never writes to a user's repository.

mod checkout;
mod command;
mod commit;
mod error;
mod kinship;
mod mirror;
mod range;
mod remote;
mod repository;
mod uncommitted;

pub use command::REPOSITORY_VARIABLES;
pub use commit::{Commit, short_hash};
pub use error::GitError;
pub use kinship::are_other_projects;
pub use repository::Repository;
pub use uncommitted::uncommitted_among;
