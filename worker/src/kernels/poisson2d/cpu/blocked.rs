//! The method `blocked`: several iterations in one pass through memory.
//!
//! The rows are cut into strips narrow enough for the cache. A wavefront moves down each strip:
//! it takes in fresh rows, and each iteration follows one row behind the one before it. Every
//! iteration spoils one more row and vector at each edge, so a strip starts with a margin
//! of one row and one vector for each iteration.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast_slice;
use pulp::{Simd, WithSimd};

use super::fold::Fold;
use super::pass::Pass;
use super::stencil::{Rows, Traffic, as_shared_vectors, largest_lane, relax};
use crate::simd::{Aligned, Real};

/// The most vectors in a strip. At the default depth, the rows in flight then take 400 KiB.
const STRIP_VECTORS: usize = 176;

/// The rows that the wavefront takes in at a time.
const STRIDE: usize = 2;

/// The rows in flight. An iteration writes each row over the one above it, which is spent.
pub struct Wavefront<T> {
    values: Aligned<T>,
    /// Where each row starts, the newest first.
    starts: Vec<usize>,
}

impl<T: Real> Wavefront<T> {
    pub fn new(fold: &Fold, depth: usize) -> Self {
        let width = (STRIP_VECTORS.min(fold.vectors()) + 2 * depth) * fold.lanes();
        let starts: Vec<_> = (0..2 * depth + STRIDE).map(|row| row * width).collect();
        Self {
            values: Aligned::zeroed(starts.len() * width),
            starts,
        }
    }

    /// Makes the oldest row the newest, and returns it for filling.
    #[inline(always)]
    fn renew(&mut self, width: usize) -> &mut [T] {
        self.starts.rotate_right(1);
        &mut self.values[self.starts[0]..][..width]
    }
}

pub struct Blocked<'a, T> {
    pub pass: Pass<'a, T>,
    pub wavefront: &'a mut Wavefront<T>,
}

impl<T: Real> WithSimd for Blocked<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let vectors = self.pass.fold.vectors();
        let depth = self.pass.updates.len();
        let rows = self.pass.next.len() / self.pass.fold.pitch() + 2 * depth;
        let mut largest = vec![T::splat(simd, T::zeroed()); depth];
        let strips = vectors.div_ceil(STRIP_VECTORS);
        for strip in 0..strips {
            let strip = vectors * strip / strips..vectors * (strip + 1) / strips;
            for step in 0..rows / STRIDE {
                self.step::<S, STRIDE>(simd, &strip, step * STRIDE, &mut largest);
            }
            for rows_taken in rows - rows % STRIDE..rows {
                self.step::<S, 1>(simd, &strip, rows_taken, &mut largest);
            }
        }
        for (update, largest) in self.pass.updates.iter_mut().zip(largest) {
            *update = largest_lane::<T, S>(largest);
        }
    }
}

impl<T: Real> Blocked<'_, T> {
    /// Takes in the `N` rows that follow the first `rows_taken`, and moves each iteration on by `N` rows.
    #[inline(always)]
    fn step<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        strip: &Range<usize>,
        rows_taken: usize,
        largest: &mut [T::Vector<S>],
    ) {
        let depth = largest.len();
        let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
        let first = rows_taken as isize - depth as isize;
        let width = strip.len() + 2 * depth;
        let upcoming = self.upcoming(strip, first + STRIDE as isize, depth);
        let Pass {
            fold, u, f, next, ..
        } = &mut self.pass;
        let front = &mut *self.wavefront;
        for row in first..first + N as isize {
            fold.gather(
                u.row(row, fold.pitch()),
                strip,
                depth,
                front.renew(width * lanes),
            );
        }
        let in_flight = as_shared_vectors::<T, S>(&mut front.values);
        let next = as_shared_vectors::<T, S>(next);
        // An iteration can start once two more rows have come in than the one before it needed.
        for (iteration, largest) in (1..=rows_taken / 2).zip(largest) {
            let u_row = |row: usize| {
                &in_flight[front.starts[2 * iteration + N - 1 - row] / lanes + iteration - 1..]
            };
            let f_row = |row: usize| {
                let stored = f.row(first + row as isize - iteration as isize, fold.wide_pitch());
                &cast_slice(stored)[fold.reach() + strip.start + iteration - depth..]
            };
            let next_row = |row| match iteration == depth {
                true => {
                    &next[(rows_taken - 2 * depth + row) * (fold.vectors() + 2) + 1 + strip.start..]
                }
                false => &u_row(row)[1..],
            };
            let rows = Rows {
                above: u_row(0),
                u: from_fn(|row| u_row(row + 1)),
                below: u_row(N + 1),
                f: from_fn(f_row),
                next: from_fn(next_row),
            };
            // Each iteration prefetches one row, so that memory works while the arithmetic does.
            let upcoming = upcoming.as_flattened().get(iteration - 1).copied();
            let traffic = Traffic {
                upcoming,
                streaming: None,
            };
            relax::<T, S, _, N>(simd, rows, width - 2 * iteration, traffic, largest);
        }
    }

    /// The rows of u, f and `next` to prefetch for the step that takes in the rows from `first`.
    #[inline(always)]
    fn upcoming(
        &self,
        strip: &Range<usize>,
        first: isize,
        depth: usize,
    ) -> [[*const T; STRIDE]; 3] {
        let Pass {
            fold, u, f, next, ..
        } = &self.pass;
        let lanes = fold.lanes();
        let last = (u.inner.len() / fold.pitch() + depth) as isize - 1;
        let rows: [_; STRIDE] = from_fn(|row| last.min(first + row as isize));
        let left = strip.start.saturating_sub(depth) * lanes;
        let start = strip.start * lanes;
        let written = |row: isize| (row - depth as isize).max(0) as usize * fold.pitch();
        [
            rows.map(|row| u.row(row, fold.pitch())[left..].as_ptr()),
            rows.map(|row| f.row(row - 1, fold.wide_pitch())[start..].as_ptr()),
            rows.map(|row| next[written(row) + start..].as_ptr()),
        ]
    }
}
