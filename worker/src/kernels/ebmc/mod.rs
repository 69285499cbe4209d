//! `ebmc`: energy-banded Monte Carlo, after Argonne's EBMS.

mod bands;
mod matrix;
mod params;
mod particles;

use std::time::Instant;

use bands::Bands;
use matrix::Matrix;
pub use params::Ebmc;
use particles::{Particles, Tally};
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Nodes, Reduction, count_nodes, partition};
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Identity, Kernel, Launch, most_ranks_per_host, needs_memory};

impl Kernel for Ebmc {
    fn identity() -> Identity {
        Identity {
            name: "ebmc",
            version: 1,
            summary: "How well fetching banded data hides behind tracking particles.",
        }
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
        let ranks = most_ranks_per_host(layout);
        let band_bytes = 8.0 * self.band_words() as f64;
        // A node holds its slice of every band, and two whole bands.
        let bytes_per_node = band_bytes * (self.bands as f64 / smallest_group as f64 + 2.0);
        let nodes_per_host = count_nodes(&[ranks as u32], self.virtual_node_size);
        let data_bytes = bytes_per_node * nodes_per_host as f64;
        let particle_bytes =
            24.0 * self.particles as f64 * ranks as f64 / f64::from(layout.ranks());
        let largest_part = if data_bytes > particle_bytes {
            "data"
        } else {
            "particles"
        };
        Ok(needs_memory(data_bytes + particle_bytes, largest_part))
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        self.particles as f64 / self.tracking_rate / ranks
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let matrix = self.scattering().expect("`assess` has read the matrix");
        let nodes = Nodes::new(world, self.virtual_node_size);
        let mut bands = Bands::new(self, nodes, &launch.fault);
        // The warm-up is one trip without particles.
        bands.trip(|_, _| ());
        bands.take_seconds();

        let mut particle_numbers = partition(self.particles, world.size(), world.rank());
        particle_numbers.start += usize::from(launch.fault.is("particle"));
        let mut particles = Particles::new(self, &matrix, particle_numbers);
        let mut trips = 0;
        let mut elapsed = 0.0;
        world.barrier();
        let start = Instant::now();
        while trips == 0 || world.combine(particles.alive(), Reduction::Sum) > 0 {
            bands.trip(|band, pending| particles.track(band, pending));
            trips += 1;
            // The time is taken here, because the last global sum makes every rank wait for the slowest.
            elapsed = start.elapsed().as_secs_f64();
        }
        let seconds = bands.take_seconds();
        let time_of_this_rank = elapsed - seconds.checking;

        let time = launch.times("time", &[time_of_this_rank]);
        let ranks = world.size() as f64;
        let tracking_alone = self.particles as f64 / self.tracking_rate / ranks;
        launch.value("slowdown", time / tracking_alone);
        launch.value(
            "mean_time",
            world.combine(time_of_this_rank, Reduction::Sum) / ranks,
        );
        launch.value("min_time", world.combine(time_of_this_rank, Reduction::Min));
        launch.times("wait_time", &[seconds.waiting]);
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
            .map_err(|error| Refusal::new("matrix", format!("`matrix`: {error}")))
    }

    /// Checks the tally of all ranks, and reports it as facts. Collective.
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
        let differing_replay = replay.filter(|replay| *replay != tally);
        let failure = differing_replay
            .map(|replay| format!("counted {tally:?}, but a replay gives {replay:?}"));
        launch.check("tallies", "equal to those of a serial replay", failure);
        launch.fact("trips", tally.trips);
        launch.fact("absorbed", absorbed);
        launch.fact("collisions", tally.collisions);
        launch.fact("absorbed_by_band", tally.absorbed_by_band);
    }
}
