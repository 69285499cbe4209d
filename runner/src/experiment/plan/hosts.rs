//! Chooses the hosts that `each` pins a sweep's points to.

use itertools::Itertools;

/// Lists the groups of `size` among `hosts` hosts, as places in their list.
///
/// With `pairs_per_host`, it gives that many pairs for each host, unless that would be all of them.
/// The hosts then stand in a ring, and each is paired with those at a few distances, from its
/// neighbour to the one opposite, so that paths within a switch and across the network are both met.
pub fn groups(
    hosts: usize,
    size: usize,
    pairs_per_host: Option<u32>,
) -> impl Iterator<Item = Vec<usize>> {
    let sampled = pairs_per_host.map(|count| count as usize);
    let Some(count) = sampled.filter(|&count| count < hosts / 2) else {
        return itertools::Either::Left((0..hosts).combinations(size));
    };
    let farthest = (hosts - 1) / 2;
    let distances = (0..count).map(move |step| 1 + step * (farthest - 1) / (count - 1).max(1));
    let pair = move |(host, distance): (usize, usize)| {
        let partner = (host + distance) % hosts;
        vec![host.min(partner), host.max(partner)]
    };
    itertools::Either::Right((0..hosts).cartesian_product(distances).map(pair))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_distinct_pairs_and_treats_all_hosts_alike() {
        for (hosts, count) in (2..40).cartesian_product(1..22) {
            let pairs = groups(hosts, 2, Some(count as u32)).collect_vec();
            assert!(pairs.iter().all_unique());
            assert!(pairs.iter().all(|pair| pair[0] < pair[1]));
            assert_eq!(pairs.len(), (hosts * count).min(hosts * (hosts - 1) / 2));
            let pairs_by_host = pairs.concat().into_iter().counts();
            assert_eq!(pairs_by_host.len(), hosts);
            assert!(pairs_by_host.values().all_equal());
        }
    }
}
