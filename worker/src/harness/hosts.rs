//! Finds out what the hosts of a launch are like.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use ranksweep_protocol::{Host, Layout, processor_name};
use rustix::system::{sysinfo, uname};
use rustix::thread::{CpuSet, sched_getaffinity};

use super::topology;
use crate::comm::Comm;

/// Describes every host, in the order of their first ranks. Collective.
pub fn survey(world: Comm) -> Vec<Host> {
    let host = world.host();
    let cpus_by_rank = host.share(&allowed_cpus());
    let description = (host.rank() == 0).then(|| describe(&cpus_by_rank));
    world.share(&description).into_iter().flatten().collect()
}

pub fn layout(hosts: &[Host]) -> Layout {
    Layout {
        ranks_by_host: hosts.iter().map(|host| host.ranks).collect(),
        oversubscribed: hosts.iter().any(|host| host.ranks > host.cores),
        local: true,
    }
}

/// This host's memory in bytes.
pub fn memory() -> u64 {
    let system = sysinfo();
    system.totalram * u64::from(system.mem_unit)
}

pub fn name() -> String {
    uname().nodename().to_string_lossy().into()
}

fn allowed_cpus() -> Vec<usize> {
    let allowed = sched_getaffinity(None).unwrap_or_default();
    (0..CpuSet::MAX_CPU)
        .filter(|&cpu| allowed.is_set(cpu))
        .collect()
}

fn describe(cpus_by_rank: &[Vec<usize>]) -> Host {
    let cpus: BTreeSet<_> = cpus_by_rank.iter().flatten().collect();
    let governor = cpus.first().and_then(|cpu| {
        read_to_string(format!(
            "/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor"
        ))
        .ok()
    });
    let load = read_to_string("/proc/loadavg").ok();
    Host {
        name: name(),
        ranks: cpus_by_rank.len() as u32,
        cores: cpus.len() as u32,
        cpu: cpu_model().unwrap_or_else(|| std::env::consts::ARCH.into()),
        os_kernel: uname().release().to_string_lossy().into(),
        governor: governor.map(|text| text.trim().into()),
        load: load.and_then(|text| text.split(' ').next()?.parse().ok()),
        binding: cpus_by_rank
            .iter()
            .map(|cpus| format_cpu_list(cpus))
            .collect::<Vec<_>>()
            .join(" "),
        core_use: topology::core_use(cpus_by_rank),
    }
}

fn cpu_model() -> Option<String> {
    processor_name(&read_to_string("/proc/cpuinfo").ok()?)
}

/// Writes ascending numbers as Linux lists CPUs: `0-3,8`.
fn format_cpu_list(cpus: &[usize]) -> String {
    let runs = cpus.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn ranks_count_their_shared_cores_once() {
        let host = super::describe(&[vec![0, 1, 2, 8], vec![2]]);
        assert_eq!(
            (host.ranks, host.cores, host.binding.as_str()),
            (2, 4, "0-2,8 2")
        );
    }
}
