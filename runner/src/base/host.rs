//! The host that this process runs on.

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// The bytes of memory that are installed.
pub fn host_memory() -> u64 {
    let system = rustix::system::sysinfo();
    system.totalram * u64::from(system.mem_unit)
}

/// Whether a name or an address in the settings stands for this host.
pub fn is_this_host(name: &str) -> bool {
    if let Ok(address) = name.parse::<std::net::IpAddr>() {
        return address.is_loopback();
    }
    let own_name = host_name();
    let is_same = |other: &str| without_domain(name).eq_ignore_ascii_case(without_domain(other));
    is_same("localhost") || is_same(&own_name)
}

fn without_domain(name: &str) -> &str {
    name.split_once('.').map_or(name, |(host, _)| host)
}
