//! Bisections: experiments that search a range of commits for those at which a metric stepped.
//!
//! `start` makes one, with its first probe. Whenever a probe has ended, `step` reads all the probes
//! out of the results and asks `search` what comes next, and `advance` stores that.

mod advance;
mod search;
mod sides;
mod start;
mod step;

pub use start::{BisectionQuery, StoredTarget};
pub use step::{Step, next_step};
