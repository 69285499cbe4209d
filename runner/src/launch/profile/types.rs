//! The profile of one launch. Profiles are stored, so fields may only be added, with defaults.
//!
//! Times are seconds between the return of `MPI_Init` and the call of `MPI_Finalize`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::limits;

/// Of a launch whose ranks are too many to list, so many are listed from each end: those with the
/// most and with the least time outside MPI.
pub(super) const EXTREME_RANKS: usize = limits::RANKS_IN_PROFILE / 4;

/// What the profiled launches of one point came to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles {
    /// One for each launch that gave a profile, in the order of rounds.
    pub launches: Vec<LaunchProfile>,
    /// Why the first launch that gave none did not.
    pub reason: Option<String>,
}

impl Profiles {
    /// Counts a profiled launch that has ended, with its `failure` if it has one.
    pub fn add(&mut self, profiling: Option<Profiling>, failure: Option<&str>) {
        let reason = match (profiling, failure) {
            (Some(Profiling::Impossible(reason)), _) | (Some(Profiling::Missing(reason)), None) => {
                reason
            }
            (_, Some(failure)) => format!("a profiled launch failed: {failure}"),
            (Some(Profiling::Taken(profile)), None) => return self.launches.push(*profile),
            (None, None) => "a profiled launch ran without the profiler".into(),
        };
        self.reason.get_or_insert(reason);
    }

    /// The launch with the median share of MPI, or the lower of the middle two.
    pub fn typical(&self) -> Option<&LaunchProfile> {
        let launches = self.launches.iter();
        let mut by_share = launches.sorted_by(|a, b| a.mpi_share().total_cmp(&b.mpi_share()));
        by_share.nth(self.launches.len().checked_sub(1)? / 2)
    }
}

/// What came of running one launch under the profiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Profiling {
    /// It counts only if the launch has passed.
    Taken(Box<LaunchProfile>),
    /// Why there is no profile, unless the launch's own failure says it better.
    Missing(String),
    /// Why its program can have no profile, whether the launch passes or not.
    Impossible(String),
}

/// Where the time of one launch went. Its size depends on neither its length nor its ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchProfile {
    /// How many ranks it had.
    pub world_size: u32,
    /// The ranks' time in MPI calls.
    pub mpi: Extent,
    /// The ranks' time outside MPI calls.
    pub other: Extent,
    /// Each call that was made, the longest first. Their times add up to the ranks' time in MPI.
    pub calls: Vec<CallTotals>,
    /// In the order of ranks. A large launch lists only some: those with the most and the least
    /// time outside MPI, and an even choice of the rest.
    pub ranks: Vec<RankTimes>,
    pub resources: Resources,
    /// Summed over ranks. `None` unless every rank could count.
    pub counters: Option<Counters>,
    /// Why there are no `counters`.
    pub counters_reason: Option<String>,
}

impl LaunchProfile {
    /// The mean time of a rank.
    pub fn wall(&self) -> f64 {
        self.mpi.mean + self.other.mean
    }

    /// The share of all ranks' time that is in MPI calls.
    pub fn mpi_share(&self) -> f64 {
        self.mpi.mean / self.wall().max(f64::MIN_POSITIVE)
    }

    /// The largest time of a rank outside MPI, over the mean.
    pub fn imbalance(&self) -> f64 {
        (self.other.most / self.other.mean.max(f64::MIN_POSITIVE)).max(1.0)
    }

    pub fn listed(&self, rank: u32) -> Option<&RankTimes> {
        self.ranks.iter().find(|times| times.rank == rank)
    }

    /// A rank's time outside MPI or, if it is not listed, the most that it can have been.
    pub fn other_at_most(&self, rank: u32) -> f64 {
        if let Some(times) = self.listed(rank) {
            return times.other;
        }
        let listed = self.ranks.iter().map(|times| times.other);
        let mut longest_first = listed.sorted_by(|a, b| b.total_cmp(a));
        (longest_first.nth(EXTREME_RANKS - 1)).unwrap_or(self.other.most)
    }
}

/// How a time is spread over all ranks of a launch, whether they are listed or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub least: f64,
    pub median: f64,
    pub mean: f64,
    pub most: f64,
}

/// All calls of one MPI function in one launch, summed over ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CallTotals {
    /// As C spells it, in whatever language it was called: `MPI_Allreduce`.
    pub name: String,
    pub count: u64,
    /// In seconds.
    pub time: f64,
    /// The size of the data that the calls were given to send, or else to receive.
    pub bytes: u64,
    /// The seconds that it took on the rank with the most time outside MPI. Nobody keeps that
    /// rank waiting, so what it takes beyond this on other ranks is spent waiting.
    pub time_on_busiest_rank: f64,
}

/// How one rank spent its time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RankTimes {
    pub rank: u32,
    pub host: String,
    /// The seconds in which at least one of its threads was in an MPI call.
    pub mpi: f64,
    /// The rest of the seconds between its `MPI_Init` and its `MPI_Finalize`.
    pub other: f64,
}

/// What the ranks of one launch took from their hosts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Resources {
    /// The most bytes that the largest rank had resident.
    pub peak_memory: u64,
    /// Seconds on a processor, summed over ranks and their threads.
    pub cpu_time: f64,
    /// How often a rank had to give up its processor, summed over ranks. Many betray a busy host.
    pub involuntary_switches: u64,
}

/// What the processors counted outside the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counters {
    pub cycles: u64,
    pub instructions: u64,
    pub cache_misses: u64,
}
