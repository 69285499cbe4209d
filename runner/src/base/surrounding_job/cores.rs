//! Finds out whether a job's slots are cores or hardware threads, which no scheduler's variables say.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use rustix::thread::{CpuSet, sched_getaffinity};

use super::types::SurroundingJob;
use crate::base::host::is_this_host;

/// The processors that this process may use.
struct Processors {
    cores: u32,
    threads: u32,
}

/// Lowers the slots of all hosts to cores, if those of one host turn out to be threads.
pub fn turn_threads_into_cores(job: &mut SurroundingJob) {
    let slots_per_core = match job.hosts.iter().find(|host| is_this_host(&host.name)) {
        Some(this_host) => Processors::of_this_process()
            .map(|processors| processors.slots_per_core(this_host.slots)),
        // The shell of `salloc` often stays on the login node, whose processors say nothing.
        None if job.is_slurm => slurm_cpus_per_core(&job.hosts[0].name),
        None => None,
    };
    for host in &mut job.hosts {
        host.slots = host.slots.div_ceil(slots_per_core.unwrap_or(1));
    }
}

/// Asks Slurm how many of the job's CPUs on a node are one core.
fn slurm_cpus_per_core(node: &str) -> Option<u32> {
    let mut scontrol = Command::new("scontrol");
    let output = scontrol
        .args(["--all", "show", "node", node])
        .output()
        .ok()?;
    let record = String::from_utf8_lossy(&output.stdout);
    let number = |key: &str| {
        let value = record
            .split_whitespace()
            .find_map(|word| word.strip_prefix(key));
        value?.parse::<u32>().ok()
    };
    let cores = number("Sockets=")? * number("CoresPerSocket=")?;
    let of_node = number("CPUTot=")?.checked_div(cores)?;
    // A job that asked for fewer threads of each core is told only those.
    let asked_for = std::env::var("SLURM_THREADS_PER_CORE").ok();
    let asked_for = asked_for.and_then(|count| count.parse().ok());
    Some(of_node.min(asked_for.unwrap_or(of_node)).max(1))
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
