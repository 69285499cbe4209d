//! The host that this process runs on.

use std::fs;
use std::path::Path;

use itertools::Itertools;

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// The bytes of memory that this process and its launches may use: what is installed, or less in a
/// job or a container that has a limit.
pub fn usable_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let installed = system.totalram * u64::from(system.mem_unit);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(memory_limit_of_group);
    limits.fold(installed, u64::min)
}

/// Gives the lowest limit on a control group and those above it, from a line of `/proc/self/cgroup`.
fn memory_limit_of_group(line: &str) -> Option<u64> {
    let (_, controllers, group) = line.splitn(3, ':').collect_tuple()?;
    // Version 2 has one hierarchy for all controllers, and so names none.
    let (mount, file) = match controllers {
        "" => ("/sys/fs/cgroup", "memory.max"),
        "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    // A group without a limit says `max`, and one outside a container's view has no folder.
    let limit_of = |group: &Path| {
        let text = fs::read_to_string(Path::new(mount).join(group).join(file)).ok()?;
        text.trim().parse().ok()
    };
    let group = Path::new(group.trim_start_matches('/'));
    group.ancestors().filter_map(limit_of).min()
}

/// Whether a name or an address in the settings stands for this host.
pub fn is_this_host(name: &str) -> bool {
    if let Ok(address) = name.parse::<std::net::IpAddr>() {
        return address.is_loopback();
    }
    is_same_host(name, "localhost") || is_same_host(name, &host_name())
}

/// Whether two names stand for one host, with or without its domain.
pub fn is_same_host(one: &str, other: &str) -> bool {
    without_domain(one).eq_ignore_ascii_case(without_domain(other))
}

fn without_domain(name: &str) -> &str {
    name.split_once('.').map_or(name, |(host, _)| host)
}
