//! One reduction: the ranks of each node sum in shared memory, and leaders join the nodes.

use std::ops::Range;

use super::sum::{self, LINE, Total};
use super::{Algorithm, Root};
use crate::comm::{Comm, Counters, Nodes, SharedWindow, partition};
use crate::harness::fault::Delays;
use crate::harness::{Laps, Launch};
use crate::simd::Level;

/// The counter of finished blocks, and that of joined reductions. Each rank's tag follows them.
const FINISHED: usize = 0;
const JOINED: usize = 1;
const TAGS: usize = 2;

/// The seconds that a reduction took on one rank.
#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub whole: f64,
    pub sum: f64,
    pub spin: f64,
    pub copy: f64,
    pub mpi: f64,
}

pub struct Node {
    nodes: Nodes,
    counters: Counters,
    results: SharedWindow<f64>,
    member: Member,
}

/// This rank's part in summing its node.
struct Member {
    world: Comm,
    node: Comm,
    level: Level,
    inputs: SharedWindow<f64>,
    len: usize,
    /// Reductions so far. Counters are measured from it, so they only ever grow.
    turn: u64,
    delays: Delays,
    drops_block: bool,
    streaming: bool,
}

impl Node {
    /// Collective.
    pub fn new(launch: &mut Launch, nodes: Nodes, len: usize) -> Self {
        let node = nodes.node;
        let [inputs, results] = [(); 2]
            .map(|()| SharedWindow::allocate(node, node.size() * len.next_multiple_of(LINE)));
        let (world, level) = (launch.world, launch.simd());
        let (delays, drops_block) = (launch.fault.delays(), launch.fault.is("drop"));
        let member = Member {
            world,
            node,
            level,
            inputs,
            len,
            turn: 0,
            delays,
            drops_block,
            streaming: false,
        };
        Self {
            nodes,
            counters: Counters::new(node, TAGS + node.size()),
            results,
            member,
        }
    }

    /// Whether finished blocks are written round the cache.
    pub fn set_streaming(&mut self, streaming: bool) {
        self.member.streaming = streaming;
    }

    pub fn input(&mut self) -> &mut [f64] {
        self.member
            .inputs
            .get_mut(self.member.array(self.nodes.node.rank()))
    }

    pub fn result(&mut self) -> &mut [f64] {
        self.results
            .get_mut(self.member.array(self.nodes.node.rank()))
    }

    /// Collective. Times one reduction, after a barrier.
    pub fn reduce(&mut self, algorithm: Algorithm, root: Root) -> Parts {
        let Self {
            nodes,
            counters,
            results,
            member,
        } = self;
        if algorithm == Algorithm::Mpi {
            return member.with_mpi(results, root.rank);
        }
        // On other nodes, the leader's result is the staging buffer.
        let destination = if nodes.index == root.node {
            root.rank_on_node
        } else {
            0
        };
        let turns = member.turn + 1;
        let (finished, joined) = (counters.get(FINISHED), counters.get(JOINED));
        let (all_blocks, range) = (turns * nodes.node.size() as u64, member.array(destination));
        let awaits_join =
            nodes.count > 1 && (nodes.leaders.is_some() || root.rank == member.world.rank());

        let mut work = |results: &mut SharedWindow<f64>| {
            let into = results.get_mut(member.shifted(member.own_block(algorithm), destination));
            let (mut laps, mut parts) = match algorithm {
                Algorithm::Ring => member.ring(counters, into),
                _ => member.direct(counters, into),
            };
            finished.count_in();
            // Until then, others may still be reading this rank's input.
            finished.wait_for(all_blocks);
            parts.spin += laps.lap();
            if awaits_join {
                joined.wait_for(turns);
                parts.mpi = laps.lap();
            }
            Parts {
                whole: parts.sum + parts.spin + parts.copy + parts.mpi,
                ..parts
            }
        };
        let parts = match nodes.leaders.filter(|_| nodes.count > 1) {
            None => work(results),
            Some(leaders) => {
                let (ready, done) = (|| finished.wait_for(all_blocks), || joined.raise_to(turns));
                results.sum_beside((leaders, root.node), range, ready, done, work)
            }
        };
        member.turn = turns;
        parts
    }
}

impl Member {
    /// Where a rank's array lies in either window.
    fn array(&self, rank: usize) -> Range<usize> {
        self.shifted(0..self.len, rank)
    }

    fn shifted(&self, block: Range<usize>, rank: usize) -> Range<usize> {
        let start = rank * self.len.next_multiple_of(LINE);
        start + block.start..start + block.end
    }

    /// Blocks start on a cache line, so that no two ranks write to the same.
    fn block(&self, index: usize) -> Range<usize> {
        let lines = partition(
            self.len.div_ceil(LINE),
            self.node.size(),
            index % self.node.size(),
        );
        (lines.start * LINE).min(self.len)..(lines.end * LINE).min(self.len)
    }

    /// The block that this rank finishes.
    fn own_block(&self, algorithm: Algorithm) -> Range<usize> {
        self.block(self.node.rank() + usize::from(algorithm == Algorithm::Ring))
    }

    /// The tag that says that the input is there and `steps` blocks have been added to it.
    fn tag(&self, steps: usize) -> u64 {
        self.turn * self.node.size() as u64 + 1 + steps as u64
    }

    /// Collective. Starts the clock.
    fn start(&self) -> (Laps, Parts) {
        self.world.barrier();
        (Laps::start(), Parts::default())
    }

    fn ring(&mut self, counters: &Counters, into: &mut [f64]) -> (Laps, Parts) {
        let (rank, left, ranks) = (self.node.rank(), self.node.previous(), self.node.size());
        let (own_tag, left_tag) = (counters.get(TAGS + rank), counters.get(TAGS + left));
        let (mut laps, mut parts) = self.start();
        own_tag.raise_to(self.tag(0));
        for step in 0..ranks - 1 {
            self.delays.pause();
            left_tag.wait_for(self.tag(step));
            parts.spin += laps.lap();
            let block = self.block(left + ranks - step);
            let (own, theirs) = (self.shifted(block.clone(), rank), self.shifted(block, left));
            let (own, theirs) = self.inputs.both(own, theirs);
            sum::add(self.level, own, theirs);
            own_tag.raise_to(self.tag(step + 1));
            parts.sum += laps.lap();
        }
        let finished = self.shifted(self.own_block(Algorithm::Ring), rank);
        self.deliver(into, &[self.inputs.get(finished)]);
        parts.copy += laps.lap();
        (laps, parts)
    }

    fn direct(&mut self, counters: &Counters, into: &mut [f64]) -> (Laps, Parts) {
        let (block, ranks) = (self.own_block(Algorithm::Direct), 0..self.node.size());
        let inputs = &self.inputs;
        let source = |rank| inputs.get(self.shifted(block.clone(), rank));
        let sources: Vec<_> = ranks.clone().map(source).collect();
        let (mut laps, mut parts) = self.start();
        self.delays.pause();
        counters.get(TAGS + self.node.rank()).raise_to(self.tag(0));
        sum::expect(sources[self.node.next()]);
        ranks.for_each(|rank| counters.get(TAGS + rank).wait_for(self.tag(0)));
        parts.spin += laps.lap();
        self.deliver(into, &sources);
        parts.sum += laps.lap();
        (laps, parts)
    }

    /// Writes the sum of `sources` to this rank's block of the destination.
    fn deliver(&self, into: &mut [f64], sources: &[&[f64]]) {
        if !self.drops_block {
            self.level.dispatch(Total {
                into,
                sources,
                streaming: self.streaming,
            });
        }
    }

    fn with_mpi(&mut self, results: &mut SharedWindow<f64>, root: usize) -> Parts {
        let own = self.array(self.node.rank());
        if self.drops_block {
            self.inputs.get_mut(own.clone()).fill(0.0);
        }
        let (mut laps, parts) = self.start();
        self.world
            .sum_onto(root, self.inputs.get(own.clone()), results.get_mut(own));
        let seconds = laps.lap();
        Parts {
            whole: seconds,
            mpi: seconds,
            ..parts
        }
    }
}
