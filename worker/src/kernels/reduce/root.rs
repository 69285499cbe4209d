//! The ranks that take turns at receiving the sum.

use crate::comm::{Comm, Nodes};

/// The order of the fields is the order in which roots take their turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub rank_on_node: usize,
    pub node: usize,
    pub rank: usize,
}

/// Lists every rank: the first of each node, then the second of each, and so on. Collective.
pub fn all_roots(world: Comm, nodes: Nodes) -> Vec<Root> {
    let places = world.share(&(nodes.node.rank(), nodes.index));
    let mut roots: Vec<_> = places
        .into_iter()
        .enumerate()
        .map(|(rank, (rank_on_node, node))| Root {
            rank_on_node,
            node,
            rank,
        })
        .collect();
    roots.sort();
    roots
}
