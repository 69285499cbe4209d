//! Works out which cores, NUMA domains and sockets the CPUs of a host's ranks belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{read_dir, read_to_string};
use std::path::PathBuf;

use ranksweep_protocol::CoreUse;

/// Where one hardware thread lies. Each text only tells its unit from the others.
struct Location {
    core: String,
    numa_domain: String,
    socket: String,
}

/// Describes how ranks with these CPUs lie on this host. It is `None` if Linux does not say.
pub fn core_use(cpus_by_rank: &[Vec<usize>]) -> Option<CoreUse> {
    let cpus: BTreeSet<usize> = cpus_by_rank.iter().flatten().copied().collect();
    let mut locations = BTreeMap::new();
    for cpu in cpus {
        locations.insert(cpu, locate(cpu)?);
    }
    let is_known = cpus_by_rank.iter().all(|cpus| !cpus.is_empty());
    is_known.then(|| summarise(cpus_by_rank, &locations))
}

fn locate(cpu: usize) -> Option<Location> {
    let folder = PathBuf::from(format!("/sys/devices/system/cpu/cpu{cpu}"));
    let entries = read_dir(&folder).ok()?.flatten();
    let mut names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    Some(Location {
        core: read_to_string(folder.join("topology/thread_siblings_list")).ok()?,
        // A kernel without NUMA has no such entry, and one domain.
        numa_domain: names
            .find(|name| name.starts_with("node"))
            .unwrap_or_default(),
        socket: read_to_string(folder.join("topology/physical_package_id")).ok()?,
    })
}

fn summarise(cpus_by_rank: &[Vec<usize>], locations: &BTreeMap<usize, Location>) -> CoreUse {
    let units_by_rank = |unit_of: fn(&Location) -> &str| -> Vec<BTreeSet<&str>> {
        let units = |cpus: &Vec<usize>| cpus.iter().map(|cpu| unit_of(&locations[cpu])).collect();
        cpus_by_rank.iter().map(units).collect()
    };
    let most = |units: &[BTreeSet<&str>]| units.iter().map(BTreeSet::len).max().unwrap_or(0) as u32;

    let cores_by_rank = units_by_rank(|location| &location.core);
    let mut ranks_by_core: BTreeMap<&str, f64> = BTreeMap::new();
    for core in cores_by_rank.iter().flatten() {
        *ranks_by_core.entry(core).or_default() += 1.0;
    }
    let share = |cores: &BTreeSet<&str>| -> f64 {
        cores.iter().map(|core| 1.0 / ranks_by_core[core]).sum()
    };
    CoreUse {
        least_cores: cores_by_rank.iter().map(share).fold(f64::MAX, f64::min),
        most_threads: cpus_by_rank.iter().map(Vec::len).max().unwrap_or(0) as u32,
        most_cores: most(&cores_by_rank),
        most_numa_domains: most(&units_by_rank(|location| &location.numa_domain)),
        most_sockets: most(&units_by_rank(|location| &location.socket)),
        all_alike: cpus_by_rank.windows(2).all(|pair| pair[0] == pair[1]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two sockets of two cores, in which CPUs `n` and `n + 4` are the threads of one core.
    fn on_two_sockets(cpus_by_rank: &[Vec<usize>]) -> CoreUse {
        let location = |cpu: usize| Location {
            core: (cpu % 4).to_string(),
            numa_domain: String::new(),
            socket: (cpu % 4 / 2).to_string(),
        };
        summarise(
            cpus_by_rank,
            &(0..8).map(|cpu| (cpu, location(cpu))).collect(),
        )
    }

    #[test]
    fn the_threads_of_a_core_count_as_one_core() {
        assert_eq!(on_two_sockets(&[vec![0], vec![4]]).least_cores, 0.5);
        let bound = on_two_sockets(&[vec![0, 4], vec![1, 5]]);
        assert_eq!(
            (bound.least_cores, bound.most_cores, bound.most_threads),
            (1.0, 1, 2)
        );
        let unbound = on_two_sockets(&[(0..8).collect(), (0..8).collect()]);
        assert_eq!((unbound.least_cores, unbound.most_sockets), (2.0, 2));
        assert!(unbound.all_alike && !bound.all_alike);
    }
}
