//! `ebmc`: energy-banded Monte Carlo, after Argonne's EBMS.

mod bands;
mod matrix;
mod particles;

use std::time::Instant;

use bands::Bands;
use matrix::Matrix;
use particles::{Particles, Tally};
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Nodes, Reduction, count_nodes, partition};
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Launch, choice, fullest_host, needs_memory, params};

choice! {
    pub enum Fetch { Iallgather = "iallgather", Rget = "rget" }
}
choice! {
    pub enum Tracking { Busy = "busy", Sleep = "sleep" }
}

params! {
    pub struct Ebmc {
        /// Particles over all ranks.
        particles: usize = integer(10_000, 1..=1 << 36),
        /// Energy bands.
        bands: usize = integer(16, 1..=1 << 16),
        /// Bytes of cross-section data in all bands.
        data: usize = size(16 << 20, 1..=1 << 50),
        /// Particles that a rank tracks per second.
        tracking_rate: f64 = number(5000.0, 1e-3..=1e12),
        /// Nodes that hold one copy of the data between them.
        group_nodes: usize = integer(1, 1..=1 << 20),
        /// How a node's leader gets the next band.
        fetch: Fetch = one_of(Fetch::Iallgather),
        /// Work until a deadline, or sleep for each particle as the original does.
        tracking: Tracking = one_of(Tracking::Busy),
        /// Scattering matrix: `N N`, then N rows of cumulative probabilities. Empty for uniform down-scatter.
        matrix: String = file(),
        /// Seeds the particles' random numbers.
        seed: usize = integer(1, 0..=i64::MAX),
        /// Ranks in each pretend node; 0 takes the real nodes.
        virtual_node_size: usize = integer(0, 0..=1 << 20),
    }
}

impl Kernel for Ebmc {
    fn identity() -> (&'static str, u32, &'static str) {
        (
            "ebmc",
            1,
            "How well fetching banded data hides behind tracking particles.",
        )
    }

    fn metrics() -> Vec<MetricInfo> {
        let seconds = |name, help| metric::measured(name, "s", Better::Lower, help);
        vec![
            metric::time("All tracking. Its spread names the slowest and the fastest rank."),
            metric::derived(
                "slowdown",
                "",
                Better::Lower,
                "`time` over the time that tracking alone needs.",
            ),
            seconds("mean_time", "The mean of `time` over ranks."),
            seconds("min_time", "`time` on the fastest rank."),
            metric::part(
                "wait_time",
                "Waiting for bands, and for the node's other ranks to leave them.",
            ),
            metric::bandwidth(MEMORY_BANDWIDTH, "Each node fetches `data` bytes per trip."),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let nodes = count_nodes(&layout.ranks_by_host, self.virtual_node_size);
        if self.group_nodes > nodes {
            let message = format!(
                "`group_nodes` is {}, but this point has only {nodes}: lower it, add nodes, or set `virtual_node_size`",
                self.group_nodes
            );
            return Err(Refusal::new("group_nodes", message));
        }
        self.scattering()?;
        // The last group may be smaller, and then its slices are the largest.
        let smallest_group = (nodes - 1) % self.group_nodes + 1;
        if self.band_words().div_ceil(smallest_group) > i32::MAX as usize {
            return Err(Refusal::new(
                "bands",
                "a slice of a band must be under 16 GiB: raise `bands`",
            ));
        }
        let ranks = fullest_host(layout);
        let band = 8.0 * self.band_words() as f64;
        let per_node = band * (self.bands as f64 / smallest_group as f64 + 2.0);
        let data = per_node * count_nodes(&[ranks as u32], self.virtual_node_size) as f64;
        let particles = 24.0 * self.particles as f64 * ranks as f64 / f64::from(layout.ranks());
        Ok(needs_memory(
            data + particles,
            if data > particles {
                "data"
            } else {
                "particles"
            },
        ))
    }

    fn run(&self, launch: &mut Launch) {
        let (world, matrix) = (
            launch.world,
            self.scattering().expect("`assess` has read it"),
        );
        let nodes = Nodes::new(world, self.virtual_node_size);
        let mut bands = Bands::new(self, nodes, &launch.fault);
        bands.trip(|_, _| ());
        bands.take_seconds();

        let mut own = partition(self.particles, world.size(), world.rank());
        own.start += usize::from(launch.fault.is("particle"));
        let mut particles = Particles::new(self, &matrix, own);
        let (mut trips, mut elapsed) = (0, 0.0);
        world.barrier();
        let start = Instant::now();
        while trips == 0 || world.combine(particles.alive(), Reduction::Sum) > 0 {
            bands.trip(|band, pending| particles.track(band, pending));
            trips += 1;
            // The last global sum would bring every rank's time up to that of the slowest.
            elapsed = start.elapsed().as_secs_f64();
        }
        let (waiting, checking) = bands.take_seconds();

        let time = launch.times("time", &[elapsed - checking]);
        let ranks = world.size() as f64;
        launch.value(
            "slowdown",
            time / (self.particles as f64 / self.tracking_rate / ranks),
        );
        launch.value(
            "mean_time",
            world.combine(elapsed - checking, Reduction::Sum) / ranks,
        );
        launch.value(
            "min_time",
            world.combine(elapsed - checking, Reduction::Min),
        );
        launch.times("wait_time", &[waiting]);
        launch.value(
            "bandwidth",
            self.data as f64 * trips as f64 * nodes.count as f64 / time,
        );
        launch.check(
            "bands",
            "every word of every band, on every trip",
            bands.failure(),
        );

        let mut tally = Tally {
            trips,
            ..particles.into_tally()
        };
        tally.collisions = launch.fault.corrupt(tally.collisions as f64) as u64;
        tally.collisions = world.combine(tally.collisions, Reduction::Sum);
        world.all_reduce(&mut tally.absorbed_by_band, Reduction::Sum);
        self.check(launch, &matrix, tally);
    }
}

impl Ebmc {
    fn scattering(&self) -> Result<Matrix, Refusal> {
        Matrix::read(&self.matrix, self.bands)
            .map_err(|why| Refusal::new("matrix", format!("`matrix`: {why}")))
    }

    /// The 8-byte words in a band.
    fn band_words(&self) -> usize {
        self.data.div_ceil(8).div_ceil(self.bands)
    }

    fn check(&self, launch: &mut Launch, matrix: &Matrix, tally: Tally) {
        let absorbed: u64 = tally.absorbed_by_band.iter().sum();
        launch.check_close(
            "absorbed",
            "all particles were absorbed",
            self.particles as f64,
            absorbed as f64,
            0.0,
        );
        let replay = (launch.world.rank() == 0).then(|| Tally::replay(self, matrix));
        let differs = replay.filter(|replay| *replay != tally);
        let failure =
            differs.map(|replay| format!("counted {tally:?}, but a replay gives {replay:?}"));
        launch.check("tallies", "equal to those of a serial replay", failure);
        launch.fact("trips", tally.trips);
        launch.fact("absorbed", absorbed);
        launch.fact("collisions", tally.collisions);
        launch.fact("absorbed_by_band", tally.absorbed_by_band);
    }
}
