//! Finds out whether a job's slots are cores or hardware threads, which no scheduler's variables say.

use std::process::Command;

use super::types::SurroundingJob;
use crate::base::host::is_this_host;
use crate::base::processors::Processors;

/// Lowers the slots of all hosts to cores, if those of one host turn out to be threads.
pub fn turn_threads_into_cores(job: &mut SurroundingJob) {
    let slots_per_core = match job.hosts.iter().find(|host| is_this_host(&host.name)) {
        Some(this_host) => Processors::of_this_process()
            .map(|processors| slots_per_core(&processors, this_host.slots)),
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

/// Slots must be threads where there are more of them than cores.
fn slots_per_core(processors: &Processors, slots: u32) -> u32 {
    if slots > processors.cores {
        processors.threads.div_ceil(processors.cores)
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_count_as_threads_only_where_they_outnumber_the_cores() {
        let ratio = |cores, threads, slots| slots_per_core(&Processors { cores, threads }, slots);
        assert_eq!(ratio(64, 128, 128), 2);
        assert_eq!(ratio(4, 8, 8), 2);
        assert_eq!(ratio(64, 128, 64), 1);
        assert_eq!(ratio(2, 2, 8), 1);
    }
}
