//! `collective`: the latency of MPI's collective operations, after the OSU micro-benchmarks.

mod barrier;
mod exchange;
mod params;

use std::time::{Duration, Instant};

use exchange::{Allgather, Allreduce, Alltoall, Broadcast, Exchange};
pub use params::Collective;
use params::Operation;
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Comm, partition};
use crate::harness::metric;
use crate::harness::{
    Identity, Kernel, Launch, most_ranks_per_host, needs_memory, rough_transfer_seconds,
};

/// Calls are averaged in this many batches, whose median is not moved by a rare interruption.
const BATCHES: usize = 20;

const WARM_UP_PHASE: usize = 0;
const TIMED_PHASE: usize = 1;

impl Kernel for Collective {
    fn identity() -> Identity {
        Identity {
            name: "collective",
            version: 1,
            summary: "Latency of a barrier, broadcast, allreduce, allgather or alltoall.",
        }
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("One call, averaged over the ranks."),
            metric::derived(
                "slowest_time",
                "s",
                Better::Lower,
                "One call, on the rank that spends longest in it.",
            ),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let element = Allreduce::ELEMENT_BYTES;
        if self.operation == Operation::Allreduce && !self.size.is_multiple_of(element) {
            let message = format!(
                "`allreduce` sums integers of {element} bytes, so `size` must be a multiple of \
                 {element}, such as {}",
                self.size.next_multiple_of(element)
            );
            return Err(Refusal::new("size", message));
        }
        let ranks = f64::from(layout.ranks());
        // MPI may take a buffer as large as the result for itself.
        let messages = match self.operation {
            Operation::Barrier => 0.0,
            Operation::Broadcast => 2.0,
            Operation::Allreduce => 3.0,
            Operation::Allgather => 1.0 + 2.0 * ranks,
            Operation::Alltoall => 3.0 * ranks,
        };
        let bytes = messages * self.size as f64 * most_ranks_per_host(layout) as f64;
        Ok(needs_memory(bytes, "size"))
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        let steps = match self.operation {
            Operation::Allgather | Operation::Alltoall => ranks,
            _ => 1.0 + ranks.log2(),
        };
        self.iterations as f64 * steps * rough_transfer_seconds(self.size as f64)
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let size = self.size;
        let seconds = match self.operation {
            Operation::Barrier => self.measure_barrier(launch),
            Operation::Broadcast => self.measure(launch, Broadcast::new(world, size)),
            Operation::Allreduce => self.measure(launch, Allreduce::new(world, size)),
            Operation::Allgather => self.measure(launch, Allgather::new(world, size)),
            Operation::Alltoall => self.measure(launch, Alltoall::new(world, size)),
        };
        launch.mean_times("time", &seconds);
        launch.times("slowest_time", &seconds);
    }
}

impl Collective {
    fn warm_up_calls(&self) -> usize {
        self.iterations.div_ceil(5)
    }

    /// Returns this rank's seconds for a barrier in each batch, and checks one more. Collective.
    fn measure_barrier(&self, launch: &mut Launch) -> Vec<f64> {
        let world = launch.world;
        let barrier = || duration_of(|| world.barrier());
        time_batches(self.warm_up_calls(), barrier);
        let seconds = time_batches(self.iterations, barrier);
        let failure = barrier::left_early(launch);
        launch.check("waits", "every rank waits for one that is late", failure);
        seconds
    }

    /// Returns this rank's seconds for a call in each batch, and checks the results. Collective.
    ///
    /// Nothing reads or writes the buffers between timed calls, since that would move their cache
    /// lines and change what is measured.
    fn measure(&self, launch: &mut Launch, mut exchange: impl Exchange) -> Vec<f64> {
        let world = launch.world;
        exchange.fill(WARM_UP_PHASE);
        time_calls(world, &mut exchange, self.warm_up_calls());
        let wrong_in_warm_up = exchange.wrong_element(WARM_UP_PHASE, &launch.fault);

        exchange.fill(TIMED_PHASE);
        let seconds = time_calls(world, &mut exchange, self.iterations);
        let wrong_when_timed = exchange.wrong_element(TIMED_PHASE, &launch.fault);
        launch.check(
            "elements",
            "every element on every rank",
            wrong_in_warm_up.or(wrong_when_timed),
        );
        seconds
    }
}

/// Times `calls` calls. An untimed barrier follows each, so that no rank runs ahead. Collective.
fn time_calls(world: Comm, exchange: &mut impl Exchange, calls: usize) -> Vec<f64> {
    world.barrier();
    time_batches(calls, || {
        let duration = duration_of(|| exchange.call());
        world.barrier();
        duration
    })
}

/// Makes `calls` calls, and returns the mean of the seconds that they report in each batch.
fn time_batches(calls: usize, mut timed_call: impl FnMut() -> Duration) -> Vec<f64> {
    let batches = BATCHES.min(calls);
    let mean_of_batch = |batch| {
        let count = partition(calls, batches, batch).len();
        let total: Duration = (0..count).map(|_| timed_call()).sum();
        total.as_secs_f64() / count as f64
    };
    (0..batches).map(mean_of_batch).collect()
}

#[inline]
fn duration_of(call: impl FnOnce()) -> Duration {
    let start = Instant::now();
    call();
    start.elapsed()
}
