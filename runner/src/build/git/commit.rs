//! A commit, as histories and pages show it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::text::{clip, plain};

/// The option that has `git log` print what [`Commit::parse`] reads.
pub(super) const LOG_FORMAT: &str = "--format=%H %ct %s";

const SHORT_HASH_DIGITS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    /// The full hash.
    pub hash: String,
    /// The first line of its message.
    pub subject: String,
    /// When it was committed. Dates need not follow git's order.
    pub date: Moment,
    /// Its place along first parents, where the first commit of all has 1. A shallow clone cannot
    /// tell.
    pub position: Option<u64>,
}

impl Commit {
    pub(super) fn parse(line: &str, position: Option<u64>) -> Option<Self> {
        let mut fields = line.splitn(3, ' ');
        let hash = fields.next()?;
        let seconds: f64 = fields.next()?.parse().ok()?;
        let subject = plain(fields.next().unwrap_or_default());
        Some(Self {
            hash: hash.into(),
            subject: clip(&subject, limits::NAME_CHARS),
            date: Moment::default().plus(seconds),
            position,
        })
    }
}

/// The start of a hash, for messages.
pub fn short_hash(hash: &str) -> &str {
    hash.get(..SHORT_HASH_DIGITS).unwrap_or(hash)
}
