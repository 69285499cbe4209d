//! `reduce`: a hierarchical reduction in shared memory, after the radio-imaging code RICK.

mod node;
mod sum;

use node::{Node, Parts};
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};
use rustix::time::{ClockId, clock_gettime};

use crate::comm::{Comm, Nodes, Reduction};
use crate::harness::fault::Fault;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Launch, choice, fullest_host, median, needs_memory, params};

/// Streaming stores cost the same wherever the ranks run, so they take a close contest.
const STREAMING_ALLOWANCE: f64 = 1.2;

choice! {
    pub enum Algorithm { Direct = "direct", Ring = "ring", Mpi = "mpi" }
}

params! {
    pub struct Reduce {
        /// Bytes of doubles on each rank.
        size: usize = size(1 << 20, 8..=8 << 30),
        /// Timed reductions, each onto another root.
        iterations: usize = integer(20, 1..=1_000_000),
        /// Sums straight from all windows, a ring of tagged blocks, or `MPI_Reduce`.
        algorithm: Algorithm = one_of(Algorithm::Direct),
        /// Ranks in each pretend node; 0 takes the real nodes.
        virtual_node_size: usize = integer(0, 0..=1 << 20),
    }
}

impl Kernel for Reduce {
    fn identity() -> (&'static str, u32, &'static str) {
        (
            "reduce",
            1,
            "A sum onto one rank through shared memory, set against MPI_Reduce.",
        )
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("One reduction."),
            metric::rate("rate", "B/s", "`size` / `time`."),
            metric::bandwidth(
                MEMORY_BANDWIDTH,
                "The least that must move: (ranks + 1) · `size`.",
            ),
            metric::part("sum_time", "Summing."),
            metric::part("spin_time", "Waiting for other ranks of the node."),
            metric::part("copy_time", "Copying finished blocks."),
            metric::part("mpi_time", "In MPI."),
            metric::measured(
                "cpu_time",
                "s",
                Better::Lower,
                "CPU time of a rank's threads in one reduction.",
            ),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        if !self.size.is_multiple_of(8) {
            let message = format!(
                "`size` holds doubles, so it must be a multiple of 8, such as {}",
                self.size / 8 * 8
            );
            return Err(Refusal::new("size", message));
        }
        // An input, a result, and MPI's own buffer.
        Ok(needs_memory(
            3.0 * self.size as f64 * fullest_host(layout) as f64,
            "size",
        ))
    }

    fn uses_threads(&self) -> bool {
        self.algorithm != Algorithm::Mpi
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let nodes = Nodes::new(world, self.virtual_node_size);
        let node = Node::new(launch, nodes, self.size / 8);
        let (algorithm, fault) = (self.algorithm, launch.fault.clone());
        let mut series = Series {
            world,
            node,
            algorithm,
            fault,
            turn: 0,
            wrong: None,
        };
        let roots = roots(world, nodes);
        // The warm-up visits the same roots, so that their pages are mapped.
        series.reduce_onto(&roots, self.iterations.min(roots.len()));
        if algorithm != Algorithm::Mpi {
            series.choose_stores(&roots[..self.iterations.min(roots.len())]);
        }
        let samples = series.reduce_onto(&roots, self.iterations);

        let mut report = |name, pick: fn(&(Parts, f64)) -> f64| {
            launch.times(name, &samples.iter().map(pick).collect::<Vec<_>>())
        };
        let time = report("time", |(parts, _)| parts.whole);
        report("sum_time", |(parts, _)| parts.sum);
        report("spin_time", |(parts, _)| parts.spin);
        report("copy_time", |(parts, _)| parts.copy);
        report("mpi_time", |(parts, _)| parts.mpi);
        report("cpu_time", |(_, cpu)| *cpu);
        launch.value("rate", self.size as f64 / time);
        launch.value(
            "bandwidth",
            (world.size() + 1) as f64 * self.size as f64 / time,
        );
        launch.fact("elements", self.size / 8);
        launch.check("sums", "every element of every reduction", series.wrong);
    }
}

/// Reductions one after another, each with new inputs and each checked.
struct Series {
    world: Comm,
    node: Node,
    algorithm: Algorithm,
    fault: Fault,
    turn: usize,
    wrong: Option<String>,
}

impl Series {
    /// Collective. The parts and the CPU seconds of `count` reductions, onto each root in turn.
    fn reduce_onto(&mut self, roots: &[Root], count: usize) -> Vec<(Parts, f64)> {
        roots
            .iter()
            .cycle()
            .take(count)
            .map(|&root| self.reduce(root))
            .collect()
    }

    fn reduce(&mut self, root: Root) -> (Parts, f64) {
        self.turn += 1;
        let (world, turn) = (self.world, self.turn);
        for (index, value) in self.node.input().iter_mut().enumerate() {
            *value = (world.rank() + 1) as f64 * pattern(index) + turn as f64;
        }
        world.barrier();
        let cpu_before = cpu_seconds();
        let parts = self.node.reduce(self.algorithm, root);
        let cpu = cpu_seconds() - cpu_before;
        // Checking and refilling must not compete with ranks that are still being timed.
        world.barrier();
        if root.rank == world.rank() && self.wrong.is_none() {
            let result = self.node.result();
            result[0] = self.fault.corrupt(result[0]);
            self.wrong = first_wrong(result, world.size(), turn);
        }
        (parts, cpu)
    }

    /// Collective. Tries both kinds of store for the result, and keeps the faster. Ordinary ones
    /// win by 2 to 1 where the cores share a cache, and lose by 4 to 1 where they do not.
    fn choose_stores(&mut self, roots: &[Root]) {
        const TRIALS: usize = 5;
        let mut seconds = [false, true].map(|streaming| {
            self.node.set_streaming(streaming);
            let trials = self.reduce_onto(roots, TRIALS);
            median(
                &trials
                    .iter()
                    .map(|(parts, _)| parts.whole)
                    .collect::<Vec<_>>(),
            )
        });
        self.world.all_reduce(&mut seconds, Reduction::Max);
        self.node
            .set_streaming(seconds[1] < STREAMING_ALLOWANCE * seconds[0]);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Root {
    rank_on_node: usize,
    node: usize,
    rank: usize,
}

/// Collective. Every rank, striding across nodes first.
fn roots(world: Comm, nodes: Nodes) -> Vec<Root> {
    let places = world
        .share(&(nodes.node.rank(), nodes.index))
        .into_iter()
        .enumerate();
    let mut roots: Vec<_> = places
        .map(|(rank, (rank_on_node, node))| Root {
            rank_on_node,
            node,
            rank,
        })
        .collect();
    roots.sort();
    roots
}

/// Small enough that sums over 100,000 ranks stay whole numbers.
fn pattern(index: usize) -> f64 {
    f64::from(1 + (index & 0xf_ffff) as i32 + (index >> 20) as i32)
}

fn first_wrong(result: &[f64], ranks: usize, turn: usize) -> Option<String> {
    let (weight, offset) = ((ranks * (ranks + 1) / 2) as f64, (ranks * turn) as f64);
    let expected = |index| weight * pattern(index) + offset;
    let index = result
        .iter()
        .enumerate()
        .position(|(index, &found)| found != expected(index))?;
    Some(format!(
        "in reduction {turn}, element {index} is {}, not {}",
        result[index],
        expected(index)
    ))
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
