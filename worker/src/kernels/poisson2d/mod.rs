//! `poisson2d`: Jacobi relaxation with halo exchange, after NVIDIA's multi-GPU course.

mod check;
mod cpu;
mod domain;
mod facts;
mod gpu;
mod plan;
mod solve;

use domain::Domain;
use ranksweep_protocol::{Assessment, Better, Ceiling, Layout, MetricInfo, Refusal};
use solve::{Solution, Solver, solve};

use crate::comm::{Comm, Reduction};
use crate::cuda::Gpu;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Launch, choice, fullest_host, needs_memory, params};
use crate::simd::{Level, Real};

/// The limit that a copy within each GPU measures, in B/s over all ranks.
const GPU_BANDWIDTH: &str = "GPU memory bandwidth";

choice! {
    pub enum Method { Fused = "fused", Blocked = "blocked", Plain = "plain" }
}
choice! {
    pub enum Halo { Put = "put", Sendrecv = "sendrecv", Nvshmem = "nvshmem" }
}
choice! {
    pub enum Precision { F64 = "f64", F32 = "f32" }
}
choice! {
    pub enum Device { Cpu = "cpu", Cuda = "cuda" }
}

/// The device that a rank has taken.
#[derive(Clone, Copy)]
enum Processor {
    Cpu(Level),
    Cuda(Gpu),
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
        /// Iterations per pass of `blocked`; never more than a rank has rows, nor than 8 on a GPU.
        depth: usize = integer(10, 1..=64),
        /// How edge rows reach the neighbours. `nvshmem` is for GPUs.
        halo: Halo = one_of(Halo::Put),
        /// The floating-point type.
        precision: Precision = one_of(Precision::F64),
        /// What computes: the CPU, or an NVIDIA GPU for each rank.
        device: Device = one_of(Device::Cpu),
        /// First solve on rank 0 alone, compare every point, and report the speed-up.
        serial: bool = flag(false),
    }
}

impl Kernel for Poisson2d {
    fn identity() -> (&'static str, u32, &'static str) {
        (
            "poisson2d",
            1,
            "A stencil with halo exchange and a global reduction: Jacobi relaxation.",
        )
    }

    fn metrics() -> Vec<MetricInfo> {
        let ratio = |name, help| metric::measured(name, "", Better::Higher, help);
        vec![
            metric::time("One solve."),
            metric::rate("rate", "updates/s", "Point updates per second."),
            metric::bandwidth(
                MEMORY_BANDWIDTH,
                "On the CPU. Each pass moves 3 values per point; `plain` moves 5.",
            ),
            metric::part("comm_time", "Exchanging halos and reducing the update."),
            metric::part(
                "transfer_time",
                "On a GPU: copying u and f to it, and u back.",
            ),
            MetricInfo {
                ceiling: Some(Ceiling::Approaches(GPU_BANDWIDTH.into())),
                ..metric::rate(
                    "gpu_bandwidth",
                    "B/s",
                    "On a GPU: the same bytes as `bandwidth`, over `time` without `transfer_time`.",
                )
            },
            metric::ceiling(
                "copy_bandwidth",
                GPU_BANDWIDTH,
                "On a GPU: the bytes read and written in copying a grid within it.",
            ),
            ratio(
                "speedup",
                "With `serial`: the time on rank 0 alone, over `time`.",
            ),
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
        if self.device == Device::Cuda {
            return gpu::needs::assess(self, layout);
        }
        if self.halo == Halo::Nvshmem {
            let message = "`halo` = \"nvshmem\" is for GPUs: set `device` = \"cuda\", or choose another `halo`";
            return Err(Refusal::new("halo", message));
        }
        // Three grids, halos for two of them and, with `serial`, the whole of each on rank 0.
        let rows =
            (3 * (self.ny - 2).div_ceil(ranks) + 6 * self.depth_on(ranks)) * fullest_host(layout);
        let rows = rows + if self.serial { 4 * self.ny } else { 0 };
        // Rows are padded, which counts when they are short.
        let pitch = (self.nx + 32).max(16 * (self.depth_on(ranks) + 2));
        Ok(needs_memory(
            rows as f64 * (pitch * self.value_bytes()) as f64,
            "ny",
        ))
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
        let depth = self.depth.min((self.ny - 2) / ranks);
        match (self.method, self.device) {
            (Method::Blocked, Device::Cpu) => depth,
            (Method::Blocked, Device::Cuda) => depth.min(gpu::MAX_DEPTH),
            _ => 1,
        }
    }

    fn value_bytes(&self) -> usize {
        if self.precision == Precision::F64 {
            8
        } else {
            4
        }
    }

    /// Collective over `comm`.
    fn solver<T: Real>(
        &self,
        comm: Comm,
        processor: Processor,
        halo: Halo,
    ) -> (Domain, Box<dyn Solver<T>>) {
        let domain = Domain::new(self, comm);
        let solver: Box<dyn Solver<T>> = match processor {
            Processor::Cpu(level) => Box::new(cpu::Cpu::new(self, &domain, level)),
            Processor::Cuda(gpu) => Box::new(gpu::Cuda::new(gpu, self.method, halo, &domain)),
        };
        (domain, solver)
    }

    /// Collective over the domain's ranks. One untimed pass, then the timed solve from zero.
    fn measure<T: Real>(&self, domain: &Domain, solver: &mut dyn Solver<T>) -> Solution {
        solve(solver, domain, domain.depth, self.tolerance);
        solver.fill(&|_, row| row.fill(T::zeroed()));
        solve(solver, domain, self.iterations, self.tolerance)
    }

    /// Collective. Returns `time`.
    fn report_speed(&self, launch: &mut Launch, processor: Processor, solution: &Solution) -> f64 {
        let time = launch.times("time", &[solution.seconds]);
        let points = (self.nx - 2) as f64 * (self.ny - 2) as f64;
        let values = solution.passes * if self.method == Method::Plain { 5 } else { 3 };
        let moved = points * (values * self.value_bytes()) as f64;
        launch.value("rate", points * solution.iterations as f64 / time);
        launch.times("comm_time", &[solution.communicating]);
        match processor {
            Processor::Cpu(_) => launch.value("bandwidth", moved / time),
            Processor::Cuda(_) => {
                launch.times("transfer_time", &[solution.transferring]);
                let on_gpu = solution.seconds - solution.transferring;
                launch.value(
                    "gpu_bandwidth",
                    moved / launch.world.combine(on_gpu, Reduction::Max),
                );
            }
        }
        time
    }

    fn run_in<T: Real>(&self, launch: &mut Launch) {
        let world = launch.world;
        let processor = match self.device {
            Device::Cpu => Processor::Cpu(launch.simd()),
            Device::Cuda => Processor::Cuda(gpu::needs::take_gpu(self, launch)),
        };
        let alone = self
            .serial
            .then(|| world.split(world.rank()))
            .filter(|_| world.rank() == 0);
        let serial = alone.map(|alone| {
            // NVSHMEM spans all ranks, and one GPU alone only copies within itself.
            let halo = if self.halo == Halo::Nvshmem {
                Halo::Put
            } else {
                self.halo
            };
            let (domain, mut solver) = self.solver::<T>(alone, processor, halo);
            (
                self.measure(&domain, &mut *solver).seconds,
                domain.collect(&mut *solver),
            )
        });

        let (domain, mut solver) = self.solver::<T>(world, processor, self.halo);
        let solution = self.measure(&domain, &mut *solver);
        let time = self.report_speed(launch, processor, &solution);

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

        // The copy takes the solver's place in the GPU's memory.
        drop(solver);
        if let Processor::Cuda(gpu) = processor {
            let bytes = domain.rows.len() * domain.columns * self.value_bytes();
            launch.value("copy_bandwidth", gpu::copy_bandwidth(launch, gpu, bytes));
        }
    }
}
