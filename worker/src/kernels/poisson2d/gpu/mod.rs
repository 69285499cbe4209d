//! The solver on a GPU.

mod halo;
pub mod needs;
mod sweep;

use std::rc::Rc;

use halo::Halos;
use sweep::{Grids, Sweep};

use super::domain::Domain;
use super::params::{Halo, Method};
use super::solver::Solver;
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
    fn new(gpu: Gpu, stream: &Rc<Stream>, len: usize) -> Self {
        Self {
            device: Memory::new(gpu, len),
            host: Pinned::new(stream, len),
        }
    }

    fn upload(&self) {
        self.host.upload(self.device.all());
    }

    fn download(&self) {
        self.host.download(0, self.device.all());
    }
}

pub struct Cuda<T> {
    domain: Domain,
    method: Method,
    pitch: usize,
    sweep: Sweep<T>,
    /// Computes the inner rows, and makes the copies to and from the host.
    main_stream: Rc<Stream>,
    /// Computes the edge rows and sends them, while the main stream computes the rest.
    edge_stream: Rc<Stream>,
    u: Mirrored<T>,
    next: Memory<T>,
    /// Stored together with its halo rows.
    f: Mirrored<T>,
    /// The largest update in each iteration of a pass. On the GPU it is zero between passes.
    largest: Mirrored<f64>,
    halos: Halos<T>,
    /// Receives a row of a halo when a check reads it.
    halo_row: Pinned<T>,
}

impl<T: Real> Cuda<T> {
    /// Collective.
    pub fn new(gpu: Gpu, method: Method, halo: Halo, domain: &Domain) -> Self {
        let pitch = sweep::pitch(domain.columns, size_of::<T>());
        let rows_len = domain.rows.len() * pitch;
        let halo_len = domain.depth * pitch;
        let main_stream = Rc::new(Stream::new(gpu, Priority::Normal));
        let edge_stream = Rc::new(Stream::new(gpu, Priority::Urgent));
        let mut solver = Self {
            domain: domain.clone(),
            method,
            pitch,
            sweep: Sweep::new(gpu, method, domain),
            u: Mirrored::new(gpu, &main_stream, rows_len),
            next: Memory::new(gpu, rows_len),
            f: Mirrored::new(gpu, &main_stream, rows_len + 2 * halo_len),
            largest: Mirrored::new(gpu, &main_stream, domain.depth),
            halos: Halos::new(gpu, &edge_stream, halo, domain.comm, halo_len, rows_len),
            halo_row: Pinned::new(&main_stream, pitch),
            main_stream,
            edge_stream,
        };
        let stored_rows = solver.f.host.values().chunks_exact_mut(pitch);
        for (row, stored) in domain.with_halos().zip(stored_rows) {
            domain.source(row, &mut stored[..domain.columns]);
        }
        solver.main_stream.zero(solver.largest.device.all());
        // The host's rows are zero at first, so this leaves u and its halos zero.
        solver.fill(&|_, _| {});
        solver
    }
}

impl<T: Real> Solver<T> for Cuda<T> {
    fn fill(&mut self, set_row: &dyn Fn(usize, &mut [T])) {
        let stored_rows = self.u.host.values().chunks_exact_mut(self.pitch);
        for (global_row, stored) in self.domain.rows.clone().zip(stored_rows) {
            set_row(global_row, &mut stored[..self.domain.columns]);
        }
        self.u.upload();
        self.main_stream.wait();
        self.halos.send(self.u.device.all());
        self.halos.receive();
    }

    fn upload(&mut self) {
        self.u.upload();
        self.f.upload();
        self.main_stream.wait();
    }

    fn advance(&mut self, updates: &mut [f64]) {
        let grids = Grids {
            halos: self.halos.current(),
            u: self.u.device.all(),
            f: self.f.device.all(),
            next: self.next.all(),
            largest: self.largest.device.all(),
        };
        let relax = |stream, rows| self.sweep.queue(stream, &grids, rows, updates.len());
        let rows = self.domain.rows.len();
        if self.method == Method::Plain {
            relax(&self.main_stream, 0..rows);
        } else {
            let top_end = self.domain.depth;
            let bottom_start = top_end.max(rows - self.domain.depth);
            relax(&self.main_stream, top_end..bottom_start);
            relax(&self.edge_stream, 0..top_end);
            relax(&self.edge_stream, bottom_start..rows);
            self.main_stream.follow(&self.edge_stream);
            self.halos.send(grids.next);
        }
        self.largest.download();
        self.main_stream.zero(grids.largest);
        updates.copy_from_slice(&self.largest.host.values()[..updates.len()]);
    }

    fn accept(&mut self) {
        if self.method == Method::Plain {
            self.main_stream.copy(self.u.device.all(), self.next.all());
            self.main_stream.wait();
        } else {
            std::mem::swap(&mut self.u.device, &mut self.next);
        }
    }

    fn exchange(&mut self) {
        // The other methods have sent their edges during the pass.
        if self.method == Method::Plain {
            self.halos.send(self.u.device.all());
        }
        self.halos.receive();
    }

    fn download(&mut self) {
        self.u.download();
        self.main_stream.wait();
    }

    fn read(&mut self, row: isize, values: &mut [T]) {
        let rows = self.domain.rows.len() as isize;
        let columns = self.domain.columns;
        let stored = if (0..rows).contains(&row) {
            &self.u.host.values()[row as usize * self.pitch..]
        } else {
            let from_middle_of_pair = if row < 0 { row } else { row - rows };
            let start = (self.domain.depth as isize + from_middle_of_pair) as usize * self.pitch;
            let on_gpu = self.halos.current().part(start..start + self.pitch);
            self.halo_row.download(0, on_gpu);
            self.halo_row.values()
        };
        // Columns have no halo here: the kernels wrap their indices.
        values[0] = stored[columns - 1];
        values[1..=columns].copy_from_slice(&stored[..columns]);
        values[columns + 1] = stored[0];
    }
}

/// Measures the limit that a sweep is held against: the bytes per second that all ranks read and
/// write while each copies `bytes` within its GPU. Collective.
pub fn copy_bandwidth(launch: &Launch, gpu: Gpu, bytes: usize) -> f64 {
    /// Enough to hide the cost of starting and waiting.
    const COPIES: usize = 20;
    let stream = Stream::new(gpu, Priority::Normal);
    let source = Memory::<u8>::new(gpu, bytes);
    let target = Memory::<u8>::new(gpu, bytes);
    let copy = |count| {
        (0..count).for_each(|_| stream.copy(target.all(), source.all()));
        stream.wait();
    };
    copy(1);
    let seconds = launch.seconds_of(|| copy(COPIES));
    let world = launch.world;
    let bytes_moved = world.combine((2 * COPIES * bytes) as f64, Reduction::Sum);
    bytes_moved / world.combine(seconds, Reduction::Max)
}
