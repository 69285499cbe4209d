//! `poisson2d`: Jacobi relaxation with halo exchange, after NVIDIA's multi-GPU course.

mod check;
mod cpu;
mod domain;
mod facts;
mod gpu;
mod modes;
mod params;
mod plan;
mod solve;
mod solver;

use domain::Domain;
pub use params::Poisson2d;
use params::{Device, Halo, Method, Precision};
use ranksweep_protocol::{Assessment, Better, Ceiling, Layout, MetricInfo, Refusal};
use solve::{Solution, solve};
use solver::Solver;

use crate::comm::{Comm, Reduction};
use crate::cuda::Gpu;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Launch, most_ranks_per_host, needs_memory, rough_transfer_seconds,
};
use crate::simd::{Level, Real};

/// The limit that a copy within each GPU measures, in B/s over all ranks.
const GPU_BANDWIDTH: &str = "GPU memory bandwidth";

/// The device that a rank has taken.
#[derive(Clone, Copy)]
enum Processor {
    Cpu(Level),
    Cuda(Gpu),
}

/// The solve that rank 0 makes alone when `serial` is set. It is empty on the other ranks.
struct SerialSolve<T> {
    seconds: f64,
    grid: Vec<T>,
}

impl Kernel for Poisson2d {
    fn identity() -> Identity {
        Identity {
            name: "poisson2d",
            version: 1,
            summary: "A stencil with halo exchange and a global reduction: Jacobi relaxation.",
        }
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
        // Each rank holds three grids, and halos for two of them.
        let depth = self.depth_on(ranks);
        let rows_per_rank = 3 * self.most_rows_on(ranks) + 6 * depth;
        // With `serial`, rank 0 also holds the whole of each grid and a copy of the result.
        let serial_rows = if self.serial { 4 * self.ny } else { 0 };
        let rows = rows_per_rank * most_ranks_per_host(layout) + serial_rows;
        // Rows are padded, which counts when they are short.
        let pitch = (self.nx + 32).max(16 * (depth + 2));
        let row_bytes = pitch * self.value_bytes();
        Ok(needs_memory(rows as f64 * row_bytes as f64, "ny"))
    }

    fn reason_to_run_alone(&self) -> Option<&'static str> {
        (self.device == Device::Cuda).then_some("a process keeps its GPU's state until it ends")
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        let grid_bytes = self.nx as f64 * self.ny as f64 * self.value_bytes() as f64;
        let share = 1.0 / ranks + if self.serial { 1.0 } else { 0.0 };
        self.iterations as f64 * rough_transfer_seconds(grid_bytes * share)
    }

    fn run(&self, launch: &mut Launch) {
        match self.precision {
            Precision::F64 => self.run_in::<f64>(launch),
            Precision::F32 => self.run_in::<f32>(launch),
        }
    }
}

impl Poisson2d {
    /// Collective over the domain's ranks.
    fn solver<T: Real>(
        &self,
        domain: &Domain,
        processor: Processor,
        halo: Halo,
    ) -> Box<dyn Solver<T>> {
        match processor {
            Processor::Cpu(level) => Box::new(cpu::Cpu::new(level, self.method, halo, domain)),
            Processor::Cuda(gpu) => Box::new(gpu::Cuda::new(gpu, self.method, halo, domain)),
        }
    }

    /// Makes one untimed pass, then the timed solve from zero. Collective over the domain's ranks.
    fn measure<T: Real>(&self, domain: &Domain, solver: &mut dyn Solver<T>) -> Solution {
        solve(solver, domain, domain.depth, self.tolerance);
        solver.fill(&|_, row| row.fill(T::zeroed()));
        solve(solver, domain, self.iterations, self.tolerance)
    }

    /// Solves the whole grid on rank 0 alone. Collective.
    fn solve_serially<T: Real>(&self, world: Comm, processor: Processor) -> SerialSolve<T> {
        let this_rank_alone = world.split(world.rank());
        if world.rank() != 0 {
            return SerialSolve {
                seconds: 0.0,
                grid: Vec::new(),
            };
        }
        // NVSHMEM spans all ranks, and one GPU alone only copies within itself.
        let halo = match self.halo {
            Halo::Nvshmem => Halo::Put,
            other => other,
        };
        let domain = Domain::new(self, this_rank_alone);
        let mut solver = self.solver(&domain, processor, halo);
        SerialSolve {
            seconds: self.measure(&domain, &mut *solver).seconds,
            grid: solver.collect_rows(&domain),
        }
    }

    /// Reports the metrics of the timed solve, and returns `time`. Collective.
    fn report_speed(&self, launch: &mut Launch, processor: Processor, solution: &Solution) -> f64 {
        let time = launch.times("time", &[solution.seconds]);
        let points = (self.nx - 2) as f64 * (self.ny - 2) as f64;
        let values_per_pass = if self.method == Method::Plain { 5 } else { 3 };
        let bytes_moved = points * (solution.passes * values_per_pass * self.value_bytes()) as f64;
        launch.value("rate", points * solution.iterations as f64 / time);
        launch.times("comm_time", &[solution.communication_seconds]);
        match processor {
            Processor::Cpu(_) => launch.value("bandwidth", bytes_moved / time),
            Processor::Cuda(_) => {
                launch.times("transfer_time", &[solution.transfer_seconds]);
                let seconds_on_gpu = solution.seconds - solution.transfer_seconds;
                let slowest = launch.world.combine(seconds_on_gpu, Reduction::Max);
                launch.value("gpu_bandwidth", bytes_moved / slowest);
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
        let serial = self
            .serial
            .then(|| self.solve_serially::<T>(world, processor));

        let domain = Domain::new(self, world);
        let mut solver = self.solver::<T>(&domain, processor, self.halo);
        if let Some(stores) = solver.chosen_stores() {
            launch.record_stores(stores);
        }
        if self.method == Method::Blocked {
            launch.provenance("iterations_per_pass", &domain.depth.to_string());
        }
        let solution = self.measure(&domain, &mut *solver);
        let time = self.report_speed(launch, processor, &solution);

        let summary = facts::summarise(&domain, &mut *solver, &launch.fault);
        summary.report(launch, &solution);
        check::modes::<T>(launch, &domain, &summary, solution.iterations);
        if let Some(serial) = serial {
            let speedup = serial.seconds / time;
            launch.value("speedup", speedup);
            launch.value("efficiency", speedup / world.size() as f64);
            check::against_serial(launch, &domain, &mut *solver, &serial.grid);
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
