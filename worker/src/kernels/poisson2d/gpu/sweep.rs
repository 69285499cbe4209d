//! Compiles a method's CUDA source, and cuts rows into its tiles.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use crate::cuda::{Gpu, Program, Region, Stream};
use crate::kernels::poisson2d::domain::Domain;
use crate::kernels::poisson2d::params::Method;
use crate::simd::Real;

const WARP: usize = 32;
const VECTOR_BYTES: usize = 16;
const CACHE_LINE: usize = 128;

/// Several times as many blocks as the largest GPUs run at once. Tiles are made higher only while
/// there are still this many.
const ENOUGH_TILES: usize = 8192;

/// The values from one stored row to the next. Rows start on cache lines.
pub fn pitch(columns: usize, value_bytes: usize) -> usize {
    columns.next_multiple_of(CACHE_LINE / value_bytes)
}

/// Mirrors `Pass` in `pass.cuh`, which says what the fields mean.
#[repr(C)]
#[derive(Clone, Copy)]
struct Pass {
    inner: u64,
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
    /// The halo above the rows, followed by the halo below them.
    pub halos: Region<'a, T>,
    pub u: Region<'a, T>,
    /// Stored together with its halo rows.
    pub f: Region<'a, T>,
    pub next: Region<'a, T>,
    /// One value for each iteration, which the pass raises to that iteration's largest update.
    pub largest: Region<'a, f64>,
}

/// How a method's rows are cut up. Each block of threads computes one tile.
struct Tiling {
    threads: usize,
    columns: usize,
    /// The heights that the kernel can take.
    rows: RangeInclusive<usize>,
}

/// A method's kernel, compiled for values of type `T` and for one domain.
pub struct Sweep<T> {
    program: Program,
    domain: Domain,
    tiling: Tiling,
    compiled_for: PhantomData<T>,
}

impl<T: Real> Sweep<T> {
    pub fn new(gpu: Gpu, method: Method, domain: &Domain) -> Self {
        let width = VECTOR_BYTES / size_of::<T>();
        let margin = domain.depth.next_multiple_of(width);
        let source = match method {
            Method::Plain => include_str!("plain.cu"),
            Method::Fused => include_str!("fused.cu"),
            Method::Blocked => include_str!("blocked.cu"),
        };
        let tiling = match method {
            Method::Plain => Tiling {
                threads: 8 * WARP,
                columns: 8 * WARP,
                rows: 8..=8,
            },
            Method::Fused => Tiling {
                threads: 8 * WARP,
                columns: 8 * WARP * width,
                rows: 4..=4,
            },
            Method::Blocked => Tiling {
                threads: WARP,
                columns: WARP * width - 2 * margin,
                rows: 32..=128,
            },
        };
        let is_double = size_of::<T>() == size_of::<f64>();
        let macros = [
            ("Real", if is_double { "double" } else { "float" }.into()),
            ("WIDTH", width.to_string()),
            ("THREADS", tiling.threads.to_string()),
            ("TILE_ROWS", tiling.rows.end().to_string()),
            ("DEPTH", domain.depth.to_string()),
            ("MARGIN", margin.to_string()),
        ];
        let source = [include_str!("pass.cuh"), source].concat();
        Self {
            program: Program::new(gpu, &source, &macros, c"sweep"),
            domain: domain.clone(),
            tiling,
            compiled_for: PhantomData,
        }
    }

    /// Queues `iterations` iterations on `rows`.
    pub fn queue(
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
        let tiling = &self.tiling;
        let strips = columns.div_ceil(tiling.columns);
        let tile_rows =
            (rows.len() * strips / ENOUGH_TILES).clamp(*tiling.rows.start(), *tiling.rows.end());
        let pitch = pitch(columns, size_of::<T>());
        let halo_len = depth * pitch;
        let rows_len = self.domain.rows.len() * pitch;
        let pass = Pass {
            inner: grids.u.part(0..rows_len).address(),
            halos: grids.halos.part(halo_len..2 * halo_len).address(),
            f: grids.f.part(halo_len..rows_len + 2 * halo_len).address(),
            next: grids.next.part(0..rows_len).address(),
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
                .launch(stream, blocks as u32, tiling.threads as u32, pass)
        };
    }
}
