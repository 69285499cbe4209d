//! Makes a profile of bounded size from what the profiler printed.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::profile::{self, PrintedProfile, PrintedRank, ProfileError};
use rustix::io::Errno;

use super::linkage::is_static;
use super::types::{
    CallTotals, Counters, EXTREME_RANKS, Extent, LaunchProfile, Profiling, RankTimes, Resources,
};
use crate::base::limits;
use crate::base::units::count;
use crate::stats;

/// Reads the profiler's lines of a launch of `executable` that was to have `ranks` ranks.
pub fn read_profile(lines: &[String], ranks: u32, executable: &Path) -> Profiling {
    match profile::decode(lines) {
        Ok(printed) if printed.ranks.len() == ranks as usize => {
            Profiling::Taken(Box::new(bounded(printed)))
        }
        Ok(printed) => Profiling::Missing(format!(
            "the program's MPI had {}, and the launch {ranks}",
            count(printed.ranks.len(), "rank", "ranks")
        )),
        Err(ProfileError::NeverStarted) if is_static(executable) => Profiling::Impossible(
            "the program is linked statically, so the profiler cannot be loaded into it".into(),
        ),
        Err(error @ ProfileError::OtherMpi) => Profiling::Impossible(error.to_string()),
        Err(error) => Profiling::Missing(error.to_string()),
    }
}

fn bounded(printed: PrintedProfile) -> LaunchProfile {
    let calls = printed.calls.into_iter().map(|call| CallTotals {
        name: call.name,
        count: call.count,
        time: call.time,
        bytes: call.bytes,
        time_on_busiest_rank: call.time_on_busiest_rank,
    });
    let counters_reason = why_no_counters(printed.counter_error);
    LaunchProfile {
        world_size: printed.ranks.len() as u32,
        mpi: extent(&printed.ranks, |rank| rank.mpi),
        other: extent(&printed.ranks, |rank| rank.other),
        calls: calls.sorted_by(|a, b| b.time.total_cmp(&a.time)).collect(),
        ranks: listed_ranks(&printed.ranks),
        resources: Resources {
            peak_memory: printed.peak_memory,
            cpu_time: printed.cpu_time,
            involuntary_switches: printed.involuntary_switches,
        },
        counters: counters_reason.is_none().then_some(Counters {
            cycles: printed.cycles,
            instructions: printed.instructions,
            cache_misses: printed.cache_misses,
        }),
        counters_reason,
    }
}

fn extent(ranks: &[PrintedRank], time_of: impl Fn(&PrintedRank) -> f64) -> Extent {
    let times = ranks.iter().map(time_of).collect_vec();
    Extent {
        least: times.iter().copied().fold(f64::INFINITY, f64::min),
        median: stats::median(&times).unwrap_or_default(),
        mean: times.iter().sum::<f64>() / times.len() as f64,
        most: times.iter().copied().fold(0.0, f64::max),
    }
}

/// Chooses the ranks at both extremes of time outside MPI, and others at even distances.
fn listed_ranks(ranks: &[PrintedRank]) -> Vec<RankTimes> {
    let all = 0..ranks.len();
    let chosen: BTreeSet<usize> = if ranks.len() <= limits::RANKS_IN_PROFILE {
        all.collect()
    } else {
        let by_time = all.sorted_by(|&a, &b| ranks[a].other.total_cmp(&ranks[b].other));
        let least = by_time.clone().take(EXTREME_RANKS);
        let most = by_time.rev().take(EXTREME_RANKS);
        let places = limits::RANKS_IN_PROFILE - 2 * EXTREME_RANKS;
        let spaced = (0..places).map(|place| place * ranks.len() / places);
        least.chain(most).chain(spaced).collect()
    };
    let times_of = |rank: usize| RankTimes {
        rank: rank as u32,
        host: ranks[rank].host.clone(),
        mpi: ranks[rank].mpi,
        other: ranks[rank].other,
    };
    chosen.into_iter().map(times_of).collect()
}

/// Words an `errno` of `perf_event_open`, or of reading its counters. 0 is none.
fn why_no_counters(errno: i32) -> Option<String> {
    let is_among = |errors: &[Errno]| errors.iter().any(|error| error.raw_os_error() == errno);
    let reason = if errno == 0 {
        return None;
    } else if is_among(&[Errno::ACCESS, Errno::PERM]) {
        "the kernel does not allow counters: `kernel.perf_event_paranoid` is above 2, or a \
         container forbids them"
    } else if is_among(&[Errno::NOENT, Errno::NODEV, Errno::OPNOTSUPP, Errno::NOSYS]) {
        "the host offers no hardware counters, as is usual in a virtual machine"
    } else if is_among(&[Errno::BUSY]) {
        "another tool held the hardware counters"
    } else if is_among(&[Errno::BADF]) {
        "the program closed the counters' file descriptors"
    } else {
        let cause = io::Error::from_raw_os_error(errno);
        return Some(format!("the counters cannot be opened: {cause}"));
    };
    Some(reason.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_thousand_ranks_give_a_small_profile_that_names_the_slow_one() {
        let mut lines = vec!["start 10000".to_string()];
        lines.push("call MPI_Barrier 10000 19998000000000 0 0".into());
        lines.extend((0..10_000).map(|rank| match rank {
            7777 => "rank 0 3000000000 slow".into(),
            _ => format!("rank 2000000000 1000000000 node{}", rank / 100),
        }));
        lines.extend(["resources 1 1 1".into(), "counters 0 5 6 7".into()]);
        lines.push(format!("end {}", profile::checksum(&lines)));

        let Profiling::Taken(taken) = read_profile(&lines, 10_000, "".as_ref()) else {
            panic!("no profile");
        };
        assert!(serde_json::to_string(&taken).unwrap().len() < 5000);
        let slow = taken.ranks.iter().find(|rank| rank.other == 3.0).unwrap();
        assert_eq!((slow.rank, &*slow.host), (7777, "slow"));
        assert_eq!((taken.other.median, taken.mpi.least), (1.0, 0.0));
        assert!((taken.imbalance() - 3.0 / 1.0002).abs() < 1e-9);
        assert!((taken.mpi_share() - 0.6666).abs() < 1e-9);
        assert_eq!(taken.counters.unwrap().instructions, 6);

        let of_other_world = read_profile(&lines, 20_000, "".as_ref());
        assert!(matches!(of_other_world, Profiling::Missing(_)));
    }
}
