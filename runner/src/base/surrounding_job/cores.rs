//! Finds out whether a job's slots are cores or hardware threads, which no scheduler's variables say.

use std::fs;

use itertools::Itertools;
use rustix::thread::{CpuSet, sched_getaffinity};

use super::types::JobHost;
use crate::base::host::is_this_host;

/// The processors that this process may use.
struct Processors {
    cores: u32,
    threads: u32,
}

/// Lowers the slots of all hosts to cores, if those of this host turn out to be threads.
pub fn turn_threads_into_cores(hosts: &mut [JobHost]) {
    let this_host = hosts.iter().find(|host| is_this_host(&host.name));
    let (Some(this_host), Some(processors)) = (this_host, Processors::of_this_process()) else {
        return;
    };
    let slots_per_core = processors.slots_per_core(this_host.slots);
    for host in hosts {
        host.slots = host.slots.div_ceil(slots_per_core);
    }
}

impl Processors {
    fn of_this_process() -> Option<Self> {
        let allowed = sched_getaffinity(None).ok()?;
        let core_of = |cpu| {
            let path = format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
            fs::read_to_string(path).ok()
        };
        let cpus = (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu));
        let core_of_each: Vec<String> = cpus.map(core_of).collect::<Option<_>>()?;
        Some(Self {
            cores: core_of_each.iter().unique().count() as u32,
            threads: core_of_each.len() as u32,
        })
    }

    /// Slots must be threads where there are more of them than cores.
    fn slots_per_core(&self, slots: u32) -> u32 {
        if slots > self.cores {
            self.threads.div_ceil(self.cores)
        } else {
            1
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_count_as_threads_only_where_they_outnumber_the_cores() {
        let ratio = |cores, threads, slots| Processors { cores, threads }.slots_per_core(slots);
        assert_eq!(ratio(64, 128, 128), 2);
        assert_eq!(ratio(4, 8, 8), 2);
        assert_eq!(ratio(64, 128, 64), 1);
        assert_eq!(ratio(2, 2, 8), 1);
    }
}
