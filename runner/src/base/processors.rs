//! The processors that this process may use, which in a scheduler's job are only some of its host's.

use std::fs;

use itertools::Itertools;
use rustix::thread::{CpuSet, sched_getaffinity};

pub struct Processors {
    pub cores: u32,
    /// The hardware threads of all those cores.
    pub threads: u32,
}

impl Processors {
    /// Gives `None` where the kernel does not say which threads share a core.
    pub fn of_this_process() -> Option<Self> {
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
}
