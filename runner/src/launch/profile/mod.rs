//! Where a launch's time went: in which MPI calls, on which ranks, and with what resources.

mod types;

pub use types::{CallTotals, Counters, Extent, LaunchProfile, Profiles, RankTimes, Resources};
