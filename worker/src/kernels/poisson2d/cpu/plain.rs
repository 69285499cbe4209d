//! The method `plain`: the textbook loops, on rows in column order.

use super::fold::Fold;
use super::pass::Pass;
use crate::simd::Real;

/// Computes one iteration and its largest update.
pub fn sweep<T: Real>(pass: Pass<'_, T>) {
    let Pass {
        fold,
        u,
        f,
        next,
        updates,
    } = pass;
    let pitch = fold.pitch();
    let mut largest = T::zeroed();
    for (iy, next) in (0..).zip(next.chunks_exact_mut(pitch)) {
        let [above, row, below] = [iy - 1, iy, iy + 1].map(|iy| u.row(iy, pitch));
        let f = f.row(iy, pitch);
        for ix in 1..pitch - 1 {
            let sum = ((row[ix + 1] + row[ix - 1]) + above[ix]) + below[ix];
            next[ix] = T::round(-0.25) * (f[ix] - sum);
            let update = (next[ix] - row[ix]).magnitude();
            if update > largest {
                largest = update;
            }
        }
    }
    updates[0] = largest.into();
}

pub fn copy_back<T: Real>(fold: &Fold, next: &[T], u: &mut [T]) {
    let pitch = fold.pitch();
    for (row, next) in u.chunks_exact_mut(pitch).zip(next.chunks_exact(pitch)) {
        row.copy_from_slice(next);
        fold.wrap(row);
    }
}
