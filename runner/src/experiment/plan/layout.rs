//! Lays a point's ranks on a launcher's hosts.

use ranksweep_protocol::Layout;

use super::{Placement, Site};
use crate::base::{limits, units};

/// The error completes a sentence that starts with the launcher.
pub fn layout(placement: &Placement, site: &Site) -> Result<Layout, String> {
    let threads = placement.threads.unwrap_or(1);
    let pinned = |host: &&super::SiteHost| {
        placement.pinned.is_empty() || placement.pinned.contains(&host.name)
    };
    let slots: Vec<u32> = site
        .hosts
        .iter()
        .filter(pinned)
        .map(|host| host.slots)
        .collect();
    let nodes = placement.nodes.unwrap_or(1) as usize;
    if nodes > slots.len() {
        return Err(format!(
            "has {}, and `nodes` is {nodes}",
            units::count(slots.len(), "usable host", "usable hosts")
        ));
    }
    let ranks_by_host = match placement.ranks_per_node {
        Some(per_node) => vec![per_node; nodes],
        None => fill(placement.ranks, &slots, threads),
    };
    let most = if site.oversubscribes {
        limits::RANKS_PER_CORE
    } else {
        1
    };
    let needed = |ranks: u32| u64::from(ranks) * u64::from(threads);
    // A scheduler picks any nodes that fit.
    let largest = slots.iter().max().filter(|_| !site.oversubscribes);
    let loads = || {
        ranks_by_host
            .iter()
            .zip(&slots)
            .map(|(&ranks, slots)| (needed(ranks), u64::from(*largest.unwrap_or(slots))))
    };
    if let Some((needed, slots)) = loads().find(|&(needed, slots)| needed > slots * u64::from(most))
    {
        let allowed = slots * u64::from(most);
        return Err(format!(
            "takes at most {allowed} ranks and threads on a host of {slots} cores, and this point has {needed}: lower `ranks`"
        ));
    }
    let oversubscribed = loads().any(|(needed, slots)| needed > slots);
    Ok(Layout {
        ranks_by_host,
        oversubscribed,
        local: site.local,
    })
}

/// Fills the hosts in order, and deals out evenly what does not fit.
fn fill(mut ranks: u32, slots: &[u32], threads: u32) -> Vec<u32> {
    let mut take = |slots: &u32| {
        let taken = ranks.min((slots / threads).max(1));
        ranks -= taken;
        (taken > 0).then_some(taken)
    };
    let mut counts: Vec<u32> = slots.iter().map_while(&mut take).collect();
    let hosts = counts.len() as u32;
    (0..)
        .zip(&mut counts)
        .for_each(|(host, count)| *count += ranks / hosts + u32::from(host < ranks % hosts));
    counts
}
