//! Compiles a method's CUDA source, and cuts rows into its tiles.
#![allow(unsafe_code)]

use std::ops::{Range, RangeInclusive};

use crate::cuda::{Gpu, Program, Region, Stream};
use crate::kernels::poisson2d::Method;
use crate::kernels::poisson2d::domain::Domain;

/// The most iterations whose rows `blocked` can hold in registers.
pub const MAX_DEPTH: usize = 8;

const WARP: usize = 32;
const VECTOR_BYTES: usize = 16;
const CACHE_LINE: usize = 128;

/// Several times what the largest GPUs run at once. Tiles grow higher only beyond it.
const ENOUGH_TILES: usize = 8192;

/// The values from one stored row to the next. Rows start on cache lines.
pub fn pitch(columns: usize, value_bytes: usize) -> usize {
    columns.next_multiple_of(CACHE_LINE / value_bytes)
}

/// Mirrors `Pass` in `pass.cuh`, which says what the fields mean.
#[repr(C)]
#[derive(Clone, Copy)]
struct Pass {
    own: u64,
    halos: u64,
    f: u64,
    next: u64,
    largest: u64,
    pitch: i32,
    columns: i32,
    rows: i32,
    first: i32,
    end: i32,
    tile_rows: i32,
    strips: i32,
    iterations: i32,
}

/// What a pass reads and writes.
pub struct Grids<'a, T> {
    /// The halo above the rows, then that below.
    pub halos: Region<'a, T>,
    pub u: Region<'a, T>,
    /// With its halo rows.
    pub f: Region<'a, T>,
    pub next: Region<'a, T>,
    /// One for each row of a halo. The pass raises them to its largest updates.
    pub largest: Region<'a, f64>,
}

pub struct Sweep {
    program: Program,
    domain: Domain,
    threads: usize,
    /// The columns that a block computes.
    strip: usize,
    tile_rows: RangeInclusive<usize>,
}

impl Sweep {
    pub fn new<T>(gpu: Gpu, method: Method, domain: &Domain) -> Self {
        let width = VECTOR_BYTES / size_of::<T>();
        let margin = domain.depth.next_multiple_of(width);
        let (source, threads, strip, tile_rows) = match method {
            Method::Plain => (include_str!("plain.cu"), 8 * WARP, 8 * WARP, 8..=8),
            Method::Fused => (include_str!("fused.cu"), 8 * WARP, 8 * WARP * width, 4..=4),
            Method::Blocked => (
                include_str!("blocked.cu"),
                WARP,
                WARP * width - 2 * margin,
                32..=128,
            ),
        };
        let real = if size_of::<T>() == size_of::<f64>() {
            "double"
        } else {
            "float"
        };
        let macros = [
            ("Real", real.into()),
            ("WIDTH", width.to_string()),
            ("THREADS", threads.to_string()),
            ("TILE_ROWS", tile_rows.end().to_string()),
            ("DEPTH", domain.depth.to_string()),
            ("MARGIN", margin.to_string()),
        ];
        let source = [include_str!("pass.cuh"), source].concat();
        let program = Program::new(gpu, &source, &macros, c"sweep");
        Self {
            program,
            domain: domain.clone(),
            threads,
            strip,
            tile_rows,
        }
    }

    /// Queues `iterations` iterations on `rows`.
    pub fn start<T>(
        &self,
        stream: &Stream,
        grids: &Grids<'_, T>,
        rows: Range<usize>,
        iterations: usize,
    ) {
        let Domain { columns, depth, .. } = self.domain;
        assert!(rows.end <= self.domain.rows.len() && iterations <= depth);
        if rows.is_empty() {
            return;
        }
        let strips = columns.div_ceil(self.strip);
        let tile_rows = (rows.len() * strips / ENOUGH_TILES)
            .clamp(*self.tile_rows.start(), *self.tile_rows.end());
        let pitch = pitch(columns, size_of::<T>());
        let (halo, own) = (depth * pitch, self.domain.rows.len() * pitch);
        let pass = Pass {
            own: grids.u.part(0..own).address(),
            halos: grids.halos.part(halo..2 * halo).address(),
            f: grids.f.part(halo..own + 2 * halo).address(),
            next: grids.next.part(0..own).address(),
            largest: grids.largest.part(0..depth).address(),
            pitch: pitch as i32,
            columns: columns as i32,
            rows: self.domain.rows.len() as i32,
            first: rows.start as i32,
            end: rows.end as i32,
            tile_rows: tile_rows as i32,
            strips: strips as i32,
            iterations: iterations as i32,
        };
        let blocks = strips * rows.len().div_ceil(tile_rows);
        // SAFETY: `part` has shown that each grid is as large as the kernel takes it to be, and the
        // solver waits for its streams before it lets go of them.
        unsafe {
            self.program
                .launch(stream, blocks as u32, self.threads as u32, pass)
        };
    }
}
