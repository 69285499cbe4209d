//! The method `blocked`: several iterations in one pass through memory.
//!
//! The rows are cut into strips narrow enough for the cache. A wavefront moves down each strip:
//! it takes in fresh rows, and each iteration follows one row behind the one before it. Every
//! iteration spoils one more row and vector at each edge, so a strip starts with a margin of as
//! many as there are iterations.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast_slice;
use pulp::{Simd, WithSimd};

use super::fold::Fold;
use super::pass::Pass;
use super::stencil::{Rows, across, relax, shared};
use crate::simd::{Aligned, Real};

/// The most vectors in a strip.
const STRIP_VECTORS: usize = 128;

/// The rows that the wavefront takes in at a time.
const STRIDE: usize = 2;

/// The rows in flight. An iteration writes each row over the one above it, which is spent.
pub struct Wavefront<T> {
    u: Ring<T>,
    f: Ring<T>,
}

impl<T: Real> Wavefront<T> {
    pub fn new(fold: &Fold, depth: usize) -> Self {
        let width = (STRIP_VECTORS.min(fold.vectors()) + 2 * depth) * fold.lanes();
        Self { u: Ring::new(2 * depth + STRIDE, width), f: Ring::new(depth + STRIDE, width) }
    }
}

/// Rows that are reused in turn.
struct Ring<T> {
    values: Aligned<T>,
    /// Where each row starts, the newest first.
    starts: Vec<usize>,
}

impl<T: Real> Ring<T> {
    fn new(rows: usize, width: usize) -> Self {
        let starts = (0..rows).map(|row| row * width).collect();
        Self { values: Aligned::zeroed(rows * width), starts }
    }

    /// Makes the oldest row the newest, and returns it for filling.
    #[inline(always)]
    fn renew(&mut self, width: usize) -> &mut [T] {
        self.starts.rotate_right(1);
        &mut self.values[self.starts[0]..][..width]
    }
}

pub struct Blocked<'a, T>(pub Pass<'a, T>, pub &'a mut Wavefront<T>);

impl<T: Real> WithSimd for Blocked<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (vectors, depth) = (self.0.fold.vectors(), self.0.updates.len());
        let rows = self.0.next.len() / self.0.fold.pitch() + 2 * depth;
        let mut largest = vec![T::splat(simd, T::zeroed()); depth];
        let strips = vectors.div_ceil(STRIP_VECTORS);
        for strip in 0..strips {
            let strip = vectors * strip / strips..vectors * (strip + 1) / strips;
            for step in 0..rows / STRIDE {
                self.step::<S, STRIDE>(simd, &strip, step * STRIDE, &mut largest);
            }
            for taken in rows - rows % STRIDE..rows {
                self.step::<S, 1>(simd, &strip, taken, &mut largest);
            }
        }
        for (update, largest) in self.0.updates.iter_mut().zip(largest) {
            *update = across::<T, S>(largest);
        }
    }
}

impl<T: Real> Blocked<'_, T> {
    /// Takes in `N` rows after the `taken` ones, and moves each iteration on by as many.
    #[inline(always)]
    fn step<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        strip: &Range<usize>,
        taken: usize,
        largest: &mut [T::Vector<S>],
    ) {
        let Self(Pass { fold, u, f, next, .. }, front) = self;
        let (depth, pitch) = (largest.len(), fold.pitch());
        let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
        let width = strip.len() + 2 * depth;
        for row in taken..taken + N {
            let row = row as isize - depth as isize;
            fold.gather(u.row(row, pitch), strip, depth, front.u.renew(width * lanes));
            fold.gather(f.row(row, pitch), strip, depth, front.f.renew(width * lanes));
        }
        let u_ring = shared::<T, S>(&mut front.u.values);
        let f_ring: &[T::Vector<S>] = cast_slice(&front.f.values);
        let next = shared::<T, S>(next);
        // An iteration can start once two more rows have come in than the one before it needed.
        for (iteration, largest) in (1..=taken / 2).zip(largest) {
            let u_row = |row: usize| {
                &u_ring[front.u.starts[2 * iteration + N - 1 - row] / lanes + iteration - 1..]
            };
            let f_row =
                |row| &f_ring[front.f.starts[iteration + N - 1 - row] / lanes + iteration..];
            let next_row = |row| match iteration == depth {
                true => &next[(taken - 2 * depth + row) * (pitch / lanes) + 1 + strip.start..],
                false => &u_row(row)[1..],
            };
            let rows = Rows {
                above: u_row(0),
                u: from_fn(|row| u_row(row + 1)),
                below: u_row(N + 1),
                f: from_fn(f_row),
                next: from_fn(next_row),
            };
            relax::<T, S, _, N>(simd, rows, width - 2 * iteration, largest);
        }
    }
}
