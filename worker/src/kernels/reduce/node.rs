//! One reduction: the ranks of each node sum in shared memory, and leaders join the nodes.

use std::ops::Range;

use super::params::Algorithm;
use super::root::Root;
use super::sum::{self, LINE, Total};
use crate::comm::{BackgroundSum, Comm, Counters, Nodes, SharedWindow, partition};
use crate::harness::fault::Delays;
use crate::harness::{Laps, Launch};
use crate::simd::{Level, Stores};

/// The counter of the blocks that the node's ranks have finished.
const FINISHED_BLOCKS: usize = 0;
/// The counter of the reductions whose sum over the nodes is complete.
const JOINED_REDUCTIONS: usize = 1;
/// The first of the tags, one for each rank, that say how far that rank has come.
const TAGS: usize = 2;

/// The seconds that a reduction took on one rank, by activity.
#[derive(Clone, Copy, Default)]
pub struct Seconds {
    pub sum: f64,
    pub spin: f64,
    pub copy: f64,
    pub mpi: f64,
}

impl Seconds {
    pub fn total(self) -> f64 {
        self.sum + self.spin + self.copy + self.mpi
    }
}

/// The clock of a reduction that is under way.
struct Stopwatch {
    laps: Laps,
    seconds: Seconds,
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
    /// The reductions completed so far. Counters are measured from it, so they only ever grow.
    completed: u64,
    delays: Delays,
    drops_block: bool,
    stores: Stores,
}

impl Node {
    /// Allocates an input and a result of `len` doubles for each rank. Collective.
    pub fn new(launch: &mut Launch, nodes: Nodes, len: usize) -> Self {
        let node = nodes.node;
        let window_len = node.size() * len.next_multiple_of(LINE);
        let inputs = SharedWindow::allocate(node, window_len);
        let results = SharedWindow::allocate(node, window_len);
        let member = Member {
            world: launch.world,
            node,
            level: launch.simd(),
            inputs,
            len,
            completed: 0,
            delays: launch.fault.delays(),
            drops_block: launch.fault.is("drop"),
            stores: Stores::Ordinary,
        };
        Self {
            nodes,
            counters: Counters::new(node, TAGS + node.size()),
            results,
            member,
        }
    }

    /// How finished blocks are written to the result.
    pub fn stores(&self) -> Stores {
        self.member.stores
    }

    pub fn set_stores(&mut self, stores: Stores) {
        self.member.stores = stores;
    }

    pub fn input(&mut self) -> &mut [f64] {
        let array = self.member.array_of(self.nodes.node.rank());
        self.member.inputs.get_mut(array)
    }

    pub fn result(&mut self) -> &mut [f64] {
        let array = self.member.array_of(self.nodes.node.rank());
        self.results.get_mut(array)
    }

    /// Times one reduction, after a barrier. Collective.
    pub fn reduce(&mut self, algorithm: Algorithm, root: Root) -> Seconds {
        let Self {
            nodes,
            counters,
            results,
            member,
        } = self;
        if algorithm == Algorithm::Mpi {
            return member.with_mpi(results, root.rank);
        }
        // A node that does not hold the root sums into its leader's result.
        let destination = if nodes.index == root.node {
            root.rank_on_node
        } else {
            0
        };
        let destination_array = member.array_of(destination);
        let block = member.in_array_of(destination, member.block_to_finish(algorithm));

        let reductions = member.completed + 1;
        let all_blocks = reductions * nodes.node.size() as u64;
        let finished_blocks = counters.get(FINISHED_BLOCKS);
        let joined_reductions = counters.get(JOINED_REDUCTIONS);
        let is_root = root.rank == member.world.rank();
        let waits_for_join = nodes.count > 1 && (nodes.leaders.is_some() || is_root);

        let mut write_block = |into: &mut [f64]| match algorithm {
            Algorithm::Ring => member.ring(counters, into),
            _ => member.direct(counters, into),
        };
        let wait_for_others = |Stopwatch {
                                   mut laps,
                                   mut seconds,
                               }| {
            finished_blocks.increment();
            // Until all have finished, others may still be reading this rank's input.
            finished_blocks.wait_for(all_blocks);
            seconds.spin += laps.lap();
            if waits_for_join {
                joined_reductions.wait_for(reductions);
                seconds.mpi = laps.lap();
            }
            seconds
        };
        let seconds = match nodes.leaders.filter(|_| nodes.count > 1) {
            None => wait_for_others(write_block(results.get_mut(block))),
            Some(leaders) => {
                let join = BackgroundSum {
                    leaders,
                    root: root.node,
                    range: destination_array,
                    wait_for_writers: || finished_blocks.wait_for(all_blocks),
                    announce: || joined_reductions.raise_to(reductions),
                };
                results.sum_beside(join, block, write_block, wait_for_others)
            }
        };
        member.completed = reductions;
        seconds
    }
}

impl Member {
    /// Where a rank's array lies in either window.
    fn array_of(&self, rank: usize) -> Range<usize> {
        self.in_array_of(rank, 0..self.len)
    }

    /// Where a block of a rank's array lies in either window.
    fn in_array_of(&self, rank: usize, block: Range<usize>) -> Range<usize> {
        let start = rank * self.len.next_multiple_of(LINE);
        start + block.start..start + block.end
    }

    /// Where a block lies in an array. Blocks start on a cache line, so that no two ranks write to
    /// the same line. `index` wraps round.
    fn block(&self, index: usize) -> Range<usize> {
        let ranks = self.node.size();
        let lines = partition(self.len.div_ceil(LINE), ranks, index % ranks);
        (lines.start * LINE).min(self.len)..(lines.end * LINE).min(self.len)
    }

    /// The block whose sum this rank writes to the result.
    fn block_to_finish(&self, algorithm: Algorithm) -> Range<usize> {
        self.block(self.node.rank() + usize::from(algorithm == Algorithm::Ring))
    }

    /// The value of a rank's tag once its input is ready and it has added `steps` blocks to it.
    fn tag(&self, steps: usize) -> u64 {
        self.completed * self.node.size() as u64 + 1 + steps as u64
    }

    /// Starts the clock on all ranks together. Collective.
    fn start(&self) -> Stopwatch {
        self.world.barrier();
        Stopwatch {
            laps: Laps::start(),
            seconds: Seconds::default(),
        }
    }

    fn ring(&mut self, counters: &Counters, into: &mut [f64]) -> Stopwatch {
        let rank = self.node.rank();
        let left = self.node.previous();
        let ranks = self.node.size();
        let tag = counters.get(TAGS + rank);
        let left_tag = counters.get(TAGS + left);
        let Stopwatch {
            mut laps,
            mut seconds,
        } = self.start();
        tag.raise_to(self.tag(0));
        for step in 0..ranks - 1 {
            self.delays.pause();
            left_tag.wait_for(self.tag(step));
            seconds.spin += laps.lap();
            let block = self.block(left + ranks - step);
            let in_this_input = self.in_array_of(rank, block.clone());
            let in_left_input = self.in_array_of(left, block);
            let (sums, addends) = self.inputs.get_mut_and_get(in_this_input, in_left_input);
            sum::add(self.level, sums, addends);
            tag.raise_to(self.tag(step + 1));
            seconds.sum += laps.lap();
        }
        let finished = self.in_array_of(rank, self.block_to_finish(Algorithm::Ring));
        self.deliver(into, &[self.inputs.get(finished)]);
        seconds.copy += laps.lap();
        Stopwatch { laps, seconds }
    }

    fn direct(&mut self, counters: &Counters, into: &mut [f64]) -> Stopwatch {
        let block = self.block_to_finish(Algorithm::Direct);
        let ranks = 0..self.node.size();
        let inputs = &self.inputs;
        let source = |rank| inputs.get(self.in_array_of(rank, block.clone()));
        let sources: Vec<_> = ranks.clone().map(source).collect();
        let Stopwatch {
            mut laps,
            mut seconds,
        } = self.start();
        self.delays.pause();
        counters.get(TAGS + self.node.rank()).raise_to(self.tag(0));
        sum::prefetch_head(sources[self.node.next()]);
        ranks.for_each(|rank| counters.get(TAGS + rank).wait_for(self.tag(0)));
        seconds.spin += laps.lap();
        self.deliver(into, &sources);
        seconds.sum += laps.lap();
        Stopwatch { laps, seconds }
    }

    /// Writes the sum of `sources` to this rank's block of the destination.
    fn deliver(&self, into: &mut [f64], sources: &[&[f64]]) {
        if !self.drops_block {
            self.level.dispatch(Total {
                into,
                sources,
                stores: self.stores,
            });
        }
    }

    fn with_mpi(&mut self, results: &mut SharedWindow<f64>, root: usize) -> Seconds {
        let array = self.array_of(self.node.rank());
        if self.drops_block {
            self.inputs.get_mut(array.clone()).fill(0.0);
        }
        let Stopwatch {
            mut laps,
            mut seconds,
        } = self.start();
        self.world
            .sum_onto(root, self.inputs.get(array.clone()), results.get_mut(array));
        seconds.mpi = laps.lap();
        seconds
    }
}
