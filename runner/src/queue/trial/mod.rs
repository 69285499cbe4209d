//! Trials: experiments that run the builds on the two sides of a step interleaved, to tell whether
//! the code or the machine made it. `start` makes one, and `weigh` says what its values show.

mod start;
mod weigh;

pub use start::{EarlierBuild, TrialTarget};
pub use weigh::{Blame, TrialValues};
