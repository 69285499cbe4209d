//! Groups ranks into nodes, real or pretend.

use super::{Comm, Reduction};

/// How many nodes [`Nodes::new`] will find on hosts with these numbers of ranks.
pub fn count_nodes(ranks_by_host: &[u32], virtual_size: usize) -> usize {
    let on_host = |&ranks: &u32| match virtual_size {
        0 => 1,
        size => (ranks as usize).div_ceil(size),
    };
    ranks_by_host.iter().map(on_host).sum()
}

/// Where this rank stands among the nodes.
#[derive(Clone, Copy)]
pub struct Nodes {
    /// The ranks of this node. Its rank 0 is the node's leader.
    pub node: Comm,
    /// On leaders, all leaders in the order of their nodes.
    pub leaders: Option<Comm>,
    /// This node's place in that order.
    pub index: usize,
    pub count: usize,
}

impl Nodes {
    /// Finds the nodes. A `virtual_size` above 0 splits each host into nodes of that many ranks.
    /// Collective.
    pub fn new(world: Comm, virtual_size: usize) -> Self {
        let host = world.host();
        let node = host.split(host.rank().checked_div(virtual_size).unwrap_or(0));
        let is_leader = node.rank() == 0;
        // The other ranks must take part in the split too, but never use their communicator.
        let leaders = Some(world.split(usize::from(!is_leader))).filter(|_| is_leader);
        // Only the leader gives more than zero, so the sum hands its value to the whole node.
        let from_leader =
            |value: Option<usize>| node.combine(value.unwrap_or(0) as u64, Reduction::Sum) as usize;
        Self {
            node,
            leaders,
            index: from_leader(leaders.map(Comm::rank)),
            count: from_leader(leaders.map(Comm::size)),
        }
    }
}
