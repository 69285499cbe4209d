//! The hosts' memory, as expressions see it.

use super::layout::layout;
use super::point::Placement;
use crate::base::host::usable_memory;
use crate::experiment::site::Site;

/// The bytes of the launcher's smallest host, if those of all its hosts are known.
///
/// A scheduler may pick any of the hosts, so a problem must fit the smallest.
pub fn memory_per_host(site: &Site) -> Option<u64> {
    let hosts = site.hosts.iter();
    let sizes = hosts.map(|host| host.memory.or_else(|| site.local.then(usable_memory)));
    // `None` is the least of all options.
    sizes.min().flatten()
}

/// The bytes of all the hosts that a point runs on, each taken to be as small as the smallest.
pub fn memory_of_point(placement: &Placement, site: &Site) -> Option<u64> {
    // A point that does not fit is refused later, with a better reason than a missing value.
    let hosts = layout(placement, site).map_or(1, |layout| layout.ranks_by_host.len());
    memory_per_host(site)?.checked_mul(hosts as u64)
}
