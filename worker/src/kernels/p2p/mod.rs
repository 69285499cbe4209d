//! `p2p`: a pipelined wavefront, after the Parallel Research Kernels.

mod link;
mod params;
mod pipeline;
mod skewed;
mod strip;

pub use params::P2p;
use params::{Order, Transport};
use pipeline::Pipeline;
use ranksweep_protocol::{Assessment, Layout, MetricInfo, MpiFamily, Refusal};
use skewed::Skewed;

use crate::comm::{self, openshmem};
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Laps, Launch, most_ranks_per_host, needs_memory, rough_transfer_seconds,
};

impl Kernel for P2p {
    fn identity() -> Identity {
        Identity {
            name: "p2p",
            version: 1,
            summary: "Point-to-point synchronisation, in a wavefront that is pipelined over the ranks.",
        }
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("One sweep."),
            metric::rate("rate", "flop/s", "2(m−1)(n−1) / `time`."),
            metric::bandwidth(MEMORY_BANDWIDTH, "8(m−1)(n−1) bytes stored per sweep."),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let ranks = layout.ranks() as usize;
        if self.m <= ranks {
            let message = format!(
                "`m` must exceed the {ranks} ranks, so that each has a strip, but is {}",
                self.m
            );
            return Err(Refusal::new("m", message));
        }
        if self.order == Order::Original && self.group > 1 {
            let message =
                "grouped lines are always reordered: set `group` to 1, or leave `order` out";
            return Err(Refusal::new("order", message));
        }
        if let Some(obstacle) = self.transport.obstacle(layout) {
            return Err(Refusal::new(
                "transport",
                format!("{obstacle}: choose another `transport`"),
            ));
        }
        let width = self.m.div_ceil(ranks);
        let values = if self.group == 1 {
            (width + 1) * self.n
        } else {
            Skewed::most_values(width, self.n, self.group)
        };
        Ok(needs_memory(
            8.0 * (values + self.n) as f64 * most_ranks_per_host(layout) as f64,
            "m",
        ))
    }

    fn mca(&self) -> &'static [(&'static str, &'static str)] {
        // With the patcher, OpenSHMEM crashes at exit.
        if self.transport == Transport::Openshmem {
            &[("memory", "^patcher")]
        } else {
            &[]
        }
    }

    fn reason_to_run_alone(&self) -> Option<&'static str> {
        (self.transport == Transport::Openshmem)
            .then_some("OpenSHMEM cannot be ended before its process")
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        let line = rough_transfer_seconds(8.0 * self.m as f64 / ranks);
        (self.iterations + 1) as f64 * self.n as f64 * line
    }

    fn run(&self, launch: &mut Launch) {
        let mut pipeline = Pipeline::new(self, launch);
        // The first sweep is the warm-up.
        pipeline.sweep();
        launch.world.barrier();
        let mut laps = Laps::start();
        let sweep = |_| {
            pipeline.sweep();
            laps.lap()
        };
        let seconds: Vec<f64> = (0..self.iterations).map(sweep).collect();

        let time = launch.times("time", &seconds);
        let points = (self.m - 1) as f64 * (self.n - 1) as f64;
        launch.value("rate", 2.0 * points / time);
        launch.value("bandwidth", 8.0 * points / time);
        self.check_grid(launch, &pipeline);
        self.check_messages(launch, &pipeline);
    }
}

impl Transport {
    /// Why it cannot work on `layout`, if it cannot.
    fn obstacle(self, layout: &Layout) -> Option<String> {
        let hosts = layout.ranks_by_host.len();
        match self {
            Self::Shared if hosts > 1 => Some(format!(
                "`shared` needs one node, and this point has {hosts}"
            )),
            Self::Openshmem if comm::mpi_family() != MpiFamily::OpenMpi => Some(format!(
                "OpenSHMEM comes with Open MPI, and this worker uses {}",
                comm::mpi_library()
            )),
            Self::Openshmem if layout.oversubscribed => {
                Some("OpenSHMEM hangs with more ranks than cores".into())
            }
            Self::Openshmem if layout.local && !openshmem::is_installed() => {
                Some(format!("{} cannot be loaded", openshmem::FILE))
            }
            _ => None,
        }
    }
}

impl P2p {
    /// How much every point grows from one sweep to the next.
    fn growth_per_sweep(&self) -> usize {
        self.m + self.n - 2
    }

    /// Checks every point against its closed form, and reports the corner. Collective.
    fn check_grid(&self, launch: &mut Launch, pipeline: &Pipeline) {
        let world = launch.world;
        let columns = &pipeline.columns;
        let growth = self.iterations * self.growth_per_sweep();
        let mut line = vec![0.0; columns.len()];
        let mut failure = None;
        for j in 1..self.n {
            pipeline.strip.line(j, &mut line);
            if j == 1 {
                line[0] = launch.fault.corrupt(line[0]);
            }
            failure = failure.or_else(|| {
                let expected = |i: usize| (i + j + growth) as i64 as f64;
                let (i, value) = columns
                    .clone()
                    .zip(&line)
                    .find(|&(i, &value)| value != expected(i))?;
                Some(format!("g[{i}][{j}] is {value}, not {}", expected(i)))
            });
        }
        launch.check("grid", "every interior point", failure);
        let corner = world.all_gather(line[columns.len() - 1])[world.size() - 1];
        let corner = if corner.fract() == 0.0 {
            (corner as i64).into()
        } else {
            serde_json::Value::from(corner)
        };
        launch.fact("corner", corner);
    }

    /// Checks the sum of all values that this rank received. Collective.
    ///
    /// The recurrence telescopes, so a bad message of an earlier sweep leaves no trace in the grid.
    fn check_messages(&self, launch: &mut Launch, pipeline: &Pipeline) {
        let sweeps = self.iterations as u128 + 1;
        let lines = self.n as u128 - 1;
        let growth = self.growth_per_sweep() as u128;
        let first_sweep = lines * (pipeline.columns.start as u128 - 1) + lines * (lines + 1) / 2;
        let expected = sweeps * first_sweep + lines * growth * (sweeps * (sweeps - 1) / 2);
        let differs = launch.world.rank() > 0 && pipeline.received_sum != expected as u64;
        let failure = differs.then(|| "a value from the left was stale or wrong".into());
        launch.check(
            "messages",
            "the sum of the values handed on in all sweeps",
            failure,
        );
    }
}
