//! Lays a point's ranks on a launcher's hosts.

use ranksweep_protocol::Layout;

use super::point::Placement;
use crate::base::{limits, units};
use crate::experiment::site::Site;

/// Why a point does not fit. Each message completes a sentence that starts with the launcher.
#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error(
        "has {}, and `nodes` is {nodes}",
        units::count(*hosts, "usable host", "usable hosts")
    )]
    TooFewHosts { hosts: usize, nodes: usize },
    #[error(
        "gives a job at most {}, and this point needs {nodes}",
        units::count(*most, "node", "nodes")
    )]
    TooManyNodes { most: usize, nodes: usize },
    #[error(
        "takes at most {allowed} ranks and threads on a host of {cores} cores, \
         and this point has {needed}: lower `ranks`"
    )]
    TooFewCores {
        cores: u64,
        allowed: u64,
        needed: u64,
    },
}

/// Decides how many ranks each host gets, and whether they outnumber its cores.
pub fn layout(placement: &Placement, site: &Site) -> Result<Layout, LayoutError> {
    let threads = placement.threads.unwrap_or(1);
    let slots_by_host: Vec<u32> = site
        .hosts
        .iter()
        .filter(|host| placement.pinned.is_empty() || placement.pinned.contains(&host.name))
        .map(|host| host.slots)
        .collect();
    let nodes = placement.nodes.unwrap_or(1) as usize;
    let hosts = slots_by_host.len();
    if nodes > hosts {
        return Err(LayoutError::TooFewHosts { hosts, nodes });
    }
    let ranks_by_host = match placement.ranks_per_node {
        Some(per_node) => vec![per_node; nodes],
        None => fill_hosts(placement.ranks, &slots_by_host, threads),
    };

    if let Some(most) = site.most_nodes.filter(|&most| most < ranks_by_host.len()) {
        let nodes = ranks_by_host.len();
        return Err(LayoutError::TooManyNodes { most, nodes });
    }

    let most_slots = slots_by_host.iter().copied().max().unwrap_or(0);
    let mut oversubscribed = false;
    for (&ranks, &slots) in ranks_by_host.iter().zip(&slots_by_host) {
        let needed = u64::from(ranks) * u64::from(threads);
        // A scheduler never oversubscribes, but it picks any nodes that fit.
        let cores = u64::from(if site.oversubscribes {
            slots
        } else {
            most_slots
        });
        let allowed = if site.oversubscribes {
            cores * u64::from(limits::RANKS_PER_CORE)
        } else {
            cores
        };
        if needed > allowed {
            return Err(LayoutError::TooFewCores {
                cores,
                allowed,
                needed,
            });
        }
        oversubscribed |= needed > cores;
    }
    Ok(Layout {
        ranks_by_host,
        oversubscribed,
        local: site.local,
    })
}

/// Fills the hosts in order, and deals out evenly the ranks that do not fit.
fn fill_hosts(ranks: u32, slots_by_host: &[u32], threads: u32) -> Vec<u32> {
    let mut ranks_left = ranks;
    let mut ranks_by_host = Vec::new();
    for slots in slots_by_host {
        if ranks_left == 0 {
            break;
        }
        let placed = ranks_left.min((slots / threads).max(1));
        ranks_by_host.push(placed);
        ranks_left -= placed;
    }
    let hosts = ranks_by_host.len() as u32;
    for (host, placed) in (0..).zip(&mut ranks_by_host) {
        *placed += ranks_left / hosts + u32::from(host < ranks_left % hosts);
    }
    ranks_by_host
}
