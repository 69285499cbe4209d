//! The method `fused`: one iteration and its largest update in a single vector pass.

use bytemuck::cast_slice;
use pulp::{Simd, WithSimd};

use super::pass::Pass;
use super::stencil::{Rows, Traffic, as_shared_vectors, largest_lane, relax};
use crate::simd::{Real, Stores, StreamingStores};

/// The kind of store with which a pass writes `next`.
#[inline(always)]
pub fn stores_for<T>(next: &[T]) -> Stores {
    Stores::for_array(next)
}

pub struct Fused<'a, T> {
    pub pass: Pass<'a, T>,
}

impl<T: Real> WithSimd for Fused<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let rows = self.pass.next.len() / self.pass.fold.pitch();
        let mut largest = T::splat(simd, T::zeroed());
        for pair in 0..rows / 2 {
            self.relax::<S, 2>(simd, 2 * pair, &mut largest);
        }
        if rows % 2 == 1 {
            self.relax::<S, 1>(simd, rows - 1, &mut largest);
        }
        self.pass.updates[0] = largest_lane::<T, S>(largest);
    }
}

impl<T: Real> Fused<'_, T> {
    /// Relaxes the `N` rows from `first` on.
    #[inline(always)]
    fn relax<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        first: usize,
        largest: &mut T::Vector<S>,
    ) {
        let Pass {
            fold,
            u,
            f,
            ref mut next,
            ..
        } = self.pass;
        let pitch = fold.pitch();
        let len = fold.vectors();
        let top = first as isize;
        let stores = stores_for(next);
        let next = &mut next[first * pitch..][..N * pitch];
        let cells = as_shared_vectors::<T, S>(next);
        let u_row = |row| cast_slice::<T, T::Vector<S>>(u.row(top + row, pitch));
        let rows = Rows {
            above: u_row(-1),
            u: std::array::from_fn(|row| u_row(row as isize)),
            below: u_row(N as isize),
            f: std::array::from_fn(|row| &cast_slice(f.row(top + row as isize, pitch))[1..]),
            next: std::array::from_fn(|row| &cells[row * (len + 2) + 1..]),
        };
        // Two copies of the loop, so that neither asks at each store.
        match stores {
            Stores::Streaming => {
                let streaming = StreamingStores::new();
                let traffic = Traffic {
                    upcoming: None,
                    streaming: Some(&streaming),
                };
                relax::<T, S, _, N>(simd, rows, len, traffic, largest);
            }
            Stores::Ordinary => {
                let traffic = Traffic {
                    upcoming: None,
                    streaming: None,
                };
                relax::<T, S, _, N>(simd, rows, len, traffic, largest);
            }
        }
        next.chunks_exact_mut(pitch).for_each(|row| fold.wrap(row));
    }
}
