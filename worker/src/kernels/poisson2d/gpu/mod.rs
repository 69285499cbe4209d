//! The solver on a GPU.

mod halo;
pub mod needs;
mod sweep;

use halo::Halos;
pub use sweep::MAX_DEPTH;
use sweep::{Grids, Sweep};

use super::domain::Domain;
use super::solve::Solver;
use super::{Halo, Method};
use crate::comm::Reduction;
use crate::cuda::{Gpu, Memory, Pinned, Priority, Stream};
use crate::harness::Launch;
use crate::simd::Real;

/// An array on the GPU, and its copy on the host.
struct Mirrored<T> {
    device: Memory<T>,
    host: Pinned<T>,
}

impl<T: Real> Mirrored<T> {
    fn new(gpu: Gpu, len: usize) -> Self {
        Self {
            device: Memory::new(gpu, len),
            host: Pinned::new(gpu, len),
        }
    }

    fn upload(&self, stream: &Stream) {
        stream.copy(self.device.all(), self.host.all());
    }

    fn download(&self, stream: &Stream) {
        stream.copy(self.host.all(), self.device.all());
    }
}

pub struct Cuda<T> {
    domain: Domain,
    method: Method,
    pitch: usize,
    sweep: Sweep,
    main: Stream,
    /// Computes the edge rows and sends them, while `main` computes the rest.
    edges: Stream,
    u: Mirrored<T>,
    next: Memory<T>,
    /// With its halo rows.
    f: Mirrored<T>,
    /// Zero on the GPU between passes.
    largest: Mirrored<f64>,
    halos: Halos<T>,
    halo_row: Pinned<T>,
}

impl<T: Real> Cuda<T> {
    /// Collective.
    pub fn new(gpu: Gpu, method: Method, halo: Halo, domain: &Domain) -> Self {
        let pitch = sweep::pitch(domain.columns, size_of::<T>());
        let own = domain.rows.len() * pitch;
        let mut solver = Self {
            domain: domain.clone(),
            method,
            pitch,
            sweep: Sweep::new::<T>(gpu, method, domain),
            main: Stream::new(gpu, Priority::Normal),
            edges: Stream::new(gpu, Priority::Urgent),
            u: Mirrored::new(gpu, own),
            next: Memory::new(gpu, own),
            f: Mirrored::new(gpu, domain.with_halos().len() * pitch),
            largest: Mirrored::new(gpu, domain.depth),
            halos: Halos::new(gpu, halo, domain.comm, domain.depth * pitch, own),
            halo_row: Pinned::new(gpu, pitch),
        };
        for (row, stored) in domain
            .with_halos()
            .zip(solver.f.host.chunks_exact_mut(pitch))
        {
            domain.source(row, &mut stored[..domain.columns]);
        }
        solver.main.zero(solver.largest.device.all());
        solver.fill(&|_, _| {});
        solver
    }
}

impl<T: Real> Solver<T> for Cuda<T> {
    fn fill(&mut self, row: &dyn Fn(usize, &mut [T])) {
        for (global, stored) in self
            .domain
            .rows
            .clone()
            .zip(self.u.host.chunks_exact_mut(self.pitch))
        {
            row(global, &mut stored[..self.domain.columns]);
        }
        self.u.upload(&self.main);
        self.halos.send(&self.main, self.u.device.all());
        self.halos.receive(&self.main);
    }

    fn upload(&mut self) {
        self.u.upload(&self.main);
        self.f.upload(&self.main);
        self.main.wait();
    }

    fn advance(&mut self, updates: &mut [f64]) {
        let grids = Grids {
            halos: self.halos.get(),
            u: self.u.device.all(),
            f: self.f.device.all(),
            next: self.next.all(),
            largest: self.largest.device.all(),
        };
        let start = |stream, rows| self.sweep.start(stream, &grids, rows, updates.len());
        let (rows, depth) = (self.domain.rows.len(), self.domain.depth);
        if self.method == Method::Plain {
            start(&self.main, 0..rows);
        } else {
            let bottom = depth.max(rows - depth);
            start(&self.main, depth..bottom);
            start(&self.edges, 0..depth);
            start(&self.edges, bottom..rows);
            self.main.follow(&self.edges);
            self.halos.send(&self.edges, grids.next);
        }
        self.largest.download(&self.main);
        self.main.zero(grids.largest);
        self.main.wait();
        updates.copy_from_slice(&self.largest.host[..updates.len()]);
    }

    fn accept(&mut self) {
        if self.method == Method::Plain {
            self.main.copy(self.u.device.all(), self.next.all());
            self.main.wait();
        } else {
            std::mem::swap(&mut self.u.device, &mut self.next);
        }
    }

    fn exchange(&mut self) {
        if self.method == Method::Plain {
            self.halos.send(&self.edges, self.u.device.all());
        }
        self.halos.receive(&self.edges);
    }

    fn download(&mut self) {
        self.u.download(&self.main);
        self.main.wait();
    }

    fn read(&mut self, row: isize, values: &mut [T]) {
        let (rows, columns) = (self.domain.rows.len() as isize, self.domain.columns);
        let stored = if (0..rows).contains(&row) {
            &self.u.host[row as usize * self.pitch..]
        } else {
            let in_pair = self.domain.depth as isize + if row < 0 { row } else { row - rows };
            let start = in_pair as usize * self.pitch;
            self.main.copy(
                self.halo_row.all(),
                self.halos.get().part(start..start + self.pitch),
            );
            self.main.wait();
            &self.halo_row[..]
        };
        // Columns have no halo here: the kernels wrap their indices.
        values[1..=columns].copy_from_slice(&stored[..columns]);
        [values[0], values[columns + 1]] = [stored[columns - 1], stored[0]];
    }
}

/// Collective. The bytes per second that all ranks read and write in copying `bytes` each within
/// their GPUs: the limit that a sweep is held against.
pub fn copy_bandwidth(launch: &Launch, gpu: Gpu, bytes: usize) -> f64 {
    /// Enough to hide the cost of starting and waiting.
    const COPIES: usize = 20;
    let stream = Stream::new(gpu, Priority::Normal);
    let [from, to] = [(); 2].map(|()| Memory::<u8>::new(gpu, bytes));
    let copy = |count| {
        (0..count).for_each(|_| stream.copy(to.all(), from.all()));
        stream.wait();
    };
    copy(1);
    let (seconds, ()) = launch.timed(|| copy(COPIES));
    let moved = launch
        .world
        .combine((2 * COPIES * bytes) as f64, Reduction::Sum);
    moved / launch.world.combine(seconds, Reduction::Max)
}
