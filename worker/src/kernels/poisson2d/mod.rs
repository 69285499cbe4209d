//! `poisson2d`: Jacobi relaxation with halo exchange, after NVIDIA's multi-GPU course.

mod check;
mod cpu;
mod domain;
mod facts;
mod solve;

use domain::Domain;
use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};
use solve::{Solution, Solver, solve};

use crate::comm::Comm;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Launch, choice, fullest_host, needs_memory, params};
use crate::simd::{Level, Real};

choice! {
    pub enum Method { Fused = "fused", Blocked = "blocked", Plain = "plain" }
}
choice! {
    pub enum Halo { Put = "put", Sendrecv = "sendrecv" }
}
choice! {
    pub enum Precision { F64 = "f64", F32 = "f32" }
}
choice! {
    pub enum Device { Cpu = "cpu" }
}

params! {
    pub struct Poisson2d {
        /// Columns, with the two of the halo.
        nx: usize = integer(4096, 3..=1 << 24),
        /// Rows, with the two of the halo. Ranks own bands of them.
        ny: usize = integer(4096, 3..=1 << 24),
        /// The most iterations.
        iterations: usize = integer(1000, 1..=100_000_000),
        /// It stops once the largest update is at or below this.
        tolerance: f64 = number(1e-5, 0.0..=f64::INFINITY),
        /// One vector pass per iteration, several iterations per pass, or the textbook loops.
        method: Method = one_of(Method::Fused),
        /// Iterations per pass of `blocked`; never more than a rank has rows.
        depth: usize = integer(16, 1..=64),
        /// How edge rows reach the neighbours.
        halo: Halo = one_of(Halo::Put),
        /// The floating-point type.
        precision: Precision = one_of(Precision::F64),
        /// What computes.
        device: Device = one_of(Device::Cpu),
        /// First solve on rank 0 alone, compare every point, and report the speed-up.
        serial: bool = flag(false),
    }
}

impl Kernel for Poisson2d {
    fn identity() -> (&'static str, u32, &'static str) {
        ("poisson2d", 1, "A stencil with halo exchange and a global reduction: Jacobi relaxation.")
    }

    fn metrics() -> Vec<MetricInfo> {
        let ratio = |name, help| metric::measured(name, "", Better::Higher, help);
        vec![
            metric::time("One solve."),
            metric::rate("rate", "updates/s", "Point updates per second."),
            metric::bandwidth(
                MEMORY_BANDWIDTH,
                "Each pass moves 3 values per point; `plain` moves 5.",
            ),
            metric::part("comm_time", "Exchanging halos and reducing the update."),
            ratio("speedup", "With `serial`: the time on rank 0 alone, over `time`."),
            ratio("efficiency", "With `serial`: `speedup` / ranks."),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let ranks = layout.ranks() as usize;
        if self.ny - 2 < ranks {
            let message = format!(
                "`ny` is {}, which leaves a rank without a row: {ranks} ranks need at least {}",
                self.ny,
                ranks + 2
            );
            return Err(Refusal::new("ny", message));
        }
        // Three grids, halos for two of them and, with `serial`, the whole of each on rank 0.
        let rows =
            (3 * (self.ny - 2).div_ceil(ranks) + 6 * self.depth_on(ranks)) * fullest_host(layout);
        let rows = rows + if self.serial { 4 * self.ny } else { 0 };
        Ok(needs_memory(rows as f64 * self.nx as f64 * self.value_bytes(), "ny"))
    }

    fn run(&self, launch: &mut Launch) {
        match self.precision {
            Precision::F64 => self.run_in::<f64>(launch),
            Precision::F32 => self.run_in::<f32>(launch),
        }
    }
}

impl Poisson2d {
    /// Iterations per pass, and so rows per halo.
    fn depth_on(&self, ranks: usize) -> usize {
        if self.method == Method::Blocked { self.depth.min((self.ny - 2) / ranks) } else { 1 }
    }

    fn value_bytes(&self) -> f64 {
        if self.precision == Precision::F64 { 8.0 } else { 4.0 }
    }

    /// Collective over `comm`.
    fn solver<T: Real>(&self, comm: Comm, level: Level) -> (Domain, Box<dyn Solver<T>>) {
        let domain = Domain::new(self, comm);
        let solver = match self.device {
            Device::Cpu => Box::new(cpu::Cpu::new(self, &domain, level)),
        };
        (domain, solver)
    }

    /// Collective over the domain's ranks. One untimed pass, then the timed solve from zero.
    fn measure<T: Real>(&self, domain: &Domain, solver: &mut dyn Solver<T>) -> Solution {
        solve(solver, domain, domain.depth, self.tolerance);
        solver.fill(&|_, row| row.fill(T::zeroed()));
        solve(solver, domain, self.iterations, self.tolerance)
    }

    fn run_in<T: Real>(&self, launch: &mut Launch) {
        let (world, level) = (launch.world, launch.simd());
        let alone = self.serial.then(|| world.split(world.rank())).filter(|_| world.rank() == 0);
        let serial = alone.map(|alone| {
            let (domain, mut solver) = self.solver::<T>(alone, level);
            (self.measure(&domain, &mut *solver).seconds, domain.collect(&mut *solver))
        });

        let (domain, mut solver) = self.solver::<T>(world, level);
        let solution = self.measure(&domain, &mut *solver);
        let time = launch.times("time", &[solution.seconds]);
        let points = (self.nx - 2) as f64 * (self.ny - 2) as f64;
        let moved = solution.passes as f64 * if self.method == Method::Plain { 5.0 } else { 3.0 };
        launch.value("rate", points * solution.iterations as f64 / time);
        launch.value("bandwidth", points * moved * self.value_bytes() / time);
        launch.times("comm_time", &[solution.communicating]);

        let summary = facts::summarise(&domain, &mut *solver, &launch.fault);
        summary.report(launch, &solution);
        check::modes::<T>(launch, &domain, &summary, solution.iterations);
        if self.serial {
            let (seconds, grid) = serial.unwrap_or_default();
            launch.value("speedup", seconds / time);
            launch.value("efficiency", seconds / time / world.size() as f64);
            check::against_serial(launch, &domain, &mut *solver, &grid);
        }
        check::halos(launch, &domain, &mut *solver);
    }
}
