//! Reductions one after another, each with new inputs and each checked.

use rustix::time::{ClockId, clock_gettime};

use super::node::{Node, Seconds};
use super::params::Algorithm;
use super::root::Root;
use crate::comm::{Comm, Reduction};
use crate::harness::fault::Fault;
use crate::harness::{Launch, median};
use crate::simd::Stores;

/// Streaming stores are chosen unless they take this many times as long as ordinary ones. They are
/// favoured because they cost the same wherever the ranks run.
const STREAMING_ALLOWANCE: f64 = 1.2;

/// What one reduction took on this rank.
pub struct Sample {
    pub wall: Seconds,
    pub cpu_seconds: f64,
}

pub struct Reductions {
    world: Comm,
    node: Node,
    algorithm: Algorithm,
    fault: Fault,
    /// The reductions started so far. Inputs depend on it, so that a stale result shows.
    count: usize,
    /// The first wrong element that this rank has seen as a root.
    pub failure: Option<String>,
}

impl Reductions {
    pub fn new(launch: &Launch, node: Node, algorithm: Algorithm) -> Self {
        Self {
            world: launch.world,
            node,
            algorithm,
            fault: launch.fault.clone(),
            count: 0,
            failure: None,
        }
    }

    /// Makes `count` reductions, onto each of `roots` in turn. Collective.
    pub fn run(&mut self, roots: &[Root], count: usize) -> Vec<Sample> {
        let roots = roots.iter().cycle().take(count);
        roots.map(|&root| self.reduce(root)).collect()
    }

    fn reduce(&mut self, root: Root) -> Sample {
        self.count += 1;
        let Self { world, count, .. } = *self;
        for (index, value) in self.node.input().iter_mut().enumerate() {
            *value = (world.rank() + 1) as f64 * pattern(index) + count as f64;
        }
        world.barrier();
        let cpu_before = process_cpu_seconds();
        let wall = self.node.reduce(self.algorithm, root);
        let cpu_seconds = process_cpu_seconds() - cpu_before;
        // Checking and refilling must not compete with ranks that are still being timed.
        world.barrier();
        if root.rank == world.rank() && self.failure.is_none() {
            let result = self.node.result();
            result[0] = self.fault.corrupt(result[0]);
            self.failure = first_wrong_element(result, world.size(), count);
        }
        Sample { wall, cpu_seconds }
    }

    /// Times both kinds of store for the result, and keeps the faster on all ranks. Collective.
    ///
    /// Ordinary ones win by 2 to 1 where the cores share a cache, and lose by 4 to 1 where they do not.
    pub fn choose_stores(&mut self, roots: &[Root]) {
        const TRIALS: usize = 5;
        let mut seconds = [Stores::Ordinary, Stores::Streaming].map(|stores| {
            self.node.set_stores(stores);
            let trials = self.run(roots, TRIALS);
            let totals: Vec<_> = trials.iter().map(|trial| trial.wall.total()).collect();
            // The faults `slow_ordinary` and `slow_streaming` let tests decide the contest.
            let is_handicapped = self.fault.is(&format!("slow_{}", stores.name()));
            if is_handicapped {
                f64::MAX
            } else {
                median(&totals)
            }
        });
        self.world.all_reduce(&mut seconds, Reduction::Max);
        let [ordinary, streaming] = seconds;
        let stores = if streaming < STREAMING_ALLOWANCE * ordinary {
            Stores::Streaming
        } else {
            Stores::Ordinary
        };
        self.node.set_stores(stores);
    }

    /// The kind of store that reductions now use.
    pub fn stores(&self) -> Stores {
        self.node.stores()
    }
}

/// The part of an input that depends on its index. It is small enough that sums over 100,000 ranks
/// stay exact.
fn pattern(index: usize) -> f64 {
    f64::from(1 + (index & 0xf_ffff) as i32 + (index >> 20) as i32)
}

fn first_wrong_element(result: &[f64], ranks: usize, reduction: usize) -> Option<String> {
    let weight = (ranks * (ranks + 1) / 2) as f64;
    let offset = (ranks * reduction) as f64;
    let expected = |index| weight * pattern(index) + offset;
    let index = result
        .iter()
        .enumerate()
        .position(|(index, &sum)| sum != expected(index))?;
    Some(format!(
        "in reduction {reduction}, element {index} is {}, not {}",
        result[index],
        expected(index)
    ))
}

fn process_cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
