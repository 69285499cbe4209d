//! `reduce`: a hierarchical reduction in shared memory, after the radio-imaging code RICK.

mod node;
mod params;
mod reductions;
mod root;
mod sum;

use node::Node;
use params::Algorithm;
pub use params::Reduce;
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};
use reductions::{Reductions, Sample};

use crate::comm::Nodes;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Launch, most_ranks_per_host, needs_memory, rough_transfer_seconds,
};

impl Kernel for Reduce {
    fn identity() -> Identity {
        Identity {
            name: "reduce",
            version: 1,
            summary: "A sum onto one rank through shared memory, set against MPI_Reduce.",
        }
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
        // Each rank holds an input and a result, and MPI may take a buffer of its own.
        Ok(needs_memory(
            3.0 * self.size as f64 * most_ranks_per_host(layout) as f64,
            "size",
        ))
    }

    fn uses_threads(&self) -> bool {
        self.algorithm != Algorithm::Mpi
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        // Each reduction's input is written, and its result is checked.
        (self.iterations as f64 + ranks) * rough_transfer_seconds(4.0 * self.size as f64)
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let nodes = Nodes::new(world, self.virtual_node_size);
        let node = Node::new(launch, nodes, self.size / 8);
        let mut reductions = Reductions::new(launch, node, self.algorithm);
        let mut roots = root::all_roots(world, nodes);
        roots.truncate(self.iterations);
        // The warm-up visits the same roots, so that their pages are mapped.
        reductions.run(&roots, roots.len());
        if self.algorithm != Algorithm::Mpi {
            reductions.choose_stores(&roots);
            launch.record_stores(reductions.stores());
        }
        let samples = reductions.run(&roots, self.iterations);

        let mut report = |name, seconds_in: fn(&Sample) -> f64| {
            launch.times(name, &samples.iter().map(seconds_in).collect::<Vec<_>>())
        };
        let time = report("time", |sample| sample.wall.total());
        report("sum_time", |sample| sample.wall.sum);
        report("spin_time", |sample| sample.wall.spin);
        report("copy_time", |sample| sample.wall.copy);
        report("mpi_time", |sample| sample.wall.mpi);
        report("cpu_time", |sample| sample.cpu_seconds);
        launch.value("rate", self.size as f64 / time);
        launch.value(
            "bandwidth",
            (world.size() + 1) as f64 * self.size as f64 / time,
        );
        launch.fact("elements", self.size / 8);
        launch.check(
            "sums",
            "every element of every reduction",
            reductions.failure,
        );
    }
}
