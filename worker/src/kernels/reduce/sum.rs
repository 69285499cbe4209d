//! The vector loops.

use crate::simd::{Level, STREAMING_BYTES, StreamingStores};

/// Doubles summed at a time, few enough to stay in the first cache.
const PIECE: usize = 64;

pub fn add(level: Level, into: &mut [f64], values: &[f64]) {
    level.dispatch(
        #[inline(always)]
        || into.iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
    );
}

/// Sets `into`, which starts on a cache line, to the sum of `count` sources, writing it once.
pub fn total<'a>(
    level: Level,
    into: &mut [f64],
    count: usize,
    source: impl Fn(usize) -> &'a [f64],
) {
    let stores = (size_of_val(into) >= STREAMING_BYTES / 2).then(|| StreamingStores);
    level.dispatch(
        #[inline(always)]
        || {
            let (pieces, rest) = into.as_chunks_mut::<PIECE>();
            for (index, piece) in pieces.iter_mut().enumerate() {
                let mut sums = source(0).as_chunks::<PIECE>().0[index];
                for rank in 1..count {
                    let values = &source(rank).as_chunks::<PIECE>().0[index];
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
                match &stores {
                    Some(stores) => stores.copy(&sums, piece),
                    None => *piece = sums,
                }
            }
            for (index, sum) in (pieces.len() * PIECE..).zip(rest) {
                *sum = (0..count).map(|rank| source(rank)[index]).sum();
            }
        },
    );
}
