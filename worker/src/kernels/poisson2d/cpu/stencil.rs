//! The inner loop of the tuned methods: one iteration on a few neighbouring, folded rows.

use std::array::from_fn;
use std::cell::Cell;

use pulp::Simd;

use crate::simd::{Real, StreamingStores, prefetch};

/// f is stored multiplied by this. Scaling by a quarter is exact, so one fused multiply-add of the
/// sum and the stored f gives the same bits as the textbook's -0.25 · (f - sum).
pub const SOURCE_FACTOR: f64 = -0.25;

/// A vector in a row that is only read, or in one that is also being overwritten.
pub trait Slot<V> {
    fn read(&self) -> V;
}

impl<V: Copy> Slot<V> for V {
    #[inline(always)]
    fn read(&self) -> V {
        *self
    }
}

impl<V: Copy> Slot<V> for Cell<V> {
    #[inline(always)]
    fn read(&self) -> V {
        self.get()
    }
}

/// `N` rows to relax. Rows of `u` start one vector before those of `f` and `next`.
pub struct Rows<'a, U, V, const N: usize> {
    pub above: &'a [U],
    pub u: [&'a [U]; N],
    pub below: &'a [U],
    pub f: [&'a [V]; N],
    /// Each may be the row of `u` above its own: a vector is read before it is overwritten.
    pub next: [&'a [Cell<V>]; N],
}

/// How the loop treats memory. None of it changes a value.
pub struct Traffic<'a, 'rows, T> {
    /// The start of a row that is needed soon. Each column prefetches one vector of it.
    pub upcoming: Option<*const T>,
    /// Without it, the loop makes ordinary stores.
    pub streaming: Option<&'a StreamingStores<'rows>>,
}

/// Relaxes `len` vectors of each row, and raises `largest` to the largest update in each lane.
#[inline(always)]
pub fn relax<'rows, T: Real, S: Simd, U: Slot<T::Vector<S>>, const N: usize>(
    simd: S,
    rows: Rows<'rows, U, T::Vector<S>, N>,
    len: usize,
    traffic: Traffic<'_, 'rows, T>,
    largest: &mut T::Vector<S>,
) {
    // Cutting every row to one length here frees the loop of bounds checks.
    let above = &rows.above[1..][..len];
    let below = &rows.below[1..][..len];
    let Rows {
        u: mut ahead,
        mut f,
        mut next,
        ..
    } = rows;
    for row in 0..N {
        ahead[row] = &ahead[row][2..][..len];
        f[row] = &f[row][..len];
        next[row] = &next[row][..len];
    }
    let mut left: [_; N] = from_fn(|row| rows.u[row][0].read());
    let mut centre: [_; N] = from_fn(|row| rows.u[row][1].read());
    let mut updates = [*largest; N];
    let quarter = T::splat(simd, T::round(-SOURCE_FACTOR));
    // Hidden from the optimiser, so that the multipliers take a subtraction off the busier adders.
    let minus_one = T::splat(simd, std::hint::black_box(T::round(-1.0)));
    for j in 0..len {
        if let Some(start) = traffic.upcoming {
            prefetch(start.cast::<T::Vector<S>>().wrapping_add(j));
        }
        let mut up = above[j].read();
        for row in 0..N {
            let right = ahead[row][j].read();
            let down = if row + 1 < N {
                centre[row + 1]
            } else {
                below[j].read()
            };
            let sideways = T::plus(simd, right, left[row]);
            let sum = T::plus(simd, T::plus(simd, sideways, up), down);
            let value = T::times_plus(simd, [quarter, sum, f[row][j]]);
            match traffic.streaming {
                Some(streaming) => streaming.set(&next[row][j], value),
                None => next[row][j].set(value),
            }
            let update = T::abs(simd, T::times_plus(simd, [minus_one, centre[row], value]));
            updates[row] = T::larger(simd, updates[row], update);
            up = centre[row];
            left[row] = centre[row];
            centre[row] = right;
        }
    }
    for update in updates {
        *largest = T::larger(simd, *largest, update);
    }
}

/// The largest value in a vector.
#[inline(always)]
pub fn largest_lane<T: Real, S: Simd>(vector: T::Vector<S>) -> f64 {
    let lanes: &[T] = bytemuck::cast_slice(std::slice::from_ref(&vector));
    lanes
        .iter()
        .fold(0.0, |largest, &lane| f64::max(largest, lane.into()))
}

/// Views values as vectors that several rows of one [`Rows`] may share.
#[inline(always)]
pub fn as_shared_vectors<T: Real, S: Simd>(values: &mut [T]) -> &[Cell<T::Vector<S>>] {
    Cell::from_mut(bytemuck::cast_slice_mut(values)).as_slice_of_cells()
}
