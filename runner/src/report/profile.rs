//! Sums up the profiled launches of a point.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::launch::profile::{CallTotals, Counters, Profiles, RankTimes, Resources};

/// Where a point's time goes. All figures are of one profiled launch: the one with the median
/// `mpi_share`. Times are seconds between `MPI_Init` and `MPI_Finalize`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ProfileReport {
    /// How many launches gave a profile.
    pub launches: u32,
    /// The mean time of a rank.
    pub wall: f64,
    /// The time in MPI calls over all time, both summed over ranks.
    pub mpi_share: f64,
    /// The largest time of a rank outside MPI, over the mean.
    pub imbalance: f64,
    /// The longest first.
    pub calls: Vec<CallTotals>,
    /// In the order of ranks. Of more than 64, it has the 16 with the most time outside MPI, the 16
    /// with the least, and others at even distances.
    pub ranks: Vec<RankTimes>,
    #[serde(flatten)]
    pub resources: Resources,
    /// Summed over ranks. Null unless every rank could count.
    pub counters: Option<Counters>,
    /// Why `counters` is null.
    pub reason: Option<String>,
}

/// Gives a point's profile, if any of its launches gave one.
pub fn sum_up(profiles: &Profiles) -> Option<ProfileReport> {
    let typical = profiles.typical()?;
    Some(ProfileReport {
        launches: profiles.launches.len() as u32,
        wall: typical.wall(),
        mpi_share: typical.mpi_share(),
        imbalance: typical.imbalance(),
        calls: typical.calls.clone(),
        ranks: typical.ranks.clone(),
        resources: typical.resources,
        counters: typical.counters,
        reason: typical.counters_reason.clone(),
    })
}
