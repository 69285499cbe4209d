//! Where a launch's time went: in which MPI calls, on which ranks, and with what resources.
//!
//! The worker starts each rank of a profiled launch under its profiler. `read` makes a
//! [`LaunchProfile`] of what that prints, or says why there is none.

mod linkage;
mod read;
mod types;

pub use read::read_profile;
pub use types::{
    CallTotals, Counters, Extent, LaunchProfile, Profiles, Profiling, RankTimes, Resources,
};
