//! The vector loops.

use std::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use crate::simd::{Level, Stores, prefetch};

/// Doubles in a cache line.
pub const LINE: usize = 8;

/// Vectors summed at a time, few enough to stay in registers.
const PIECE: usize = 4;

/// The doubles at the start of a source that are worth prefetching.
const HEAD: usize = 512;

pub fn add(level: Level, into: &mut [f64], values: &[f64]) {
    level.dispatch(
        #[inline(always)]
        || {
            into.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += value)
        },
    );
}

/// Prefetches the start of a source, so that it travels between the cores along with its tag.
pub fn prefetch_head(source: &[f64]) {
    source
        .iter()
        .take(HEAD)
        .step_by(LINE)
        .for_each(|value| prefetch(value));
}

/// Sets `into` to the sum of the sources, writing it once. All start on a cache line.
pub struct Total<'a> {
    pub into: &'a mut [f64],
    pub sources: &'a [&'a [f64]],
    pub stores: Stores,
}

impl WithSimd for Total<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self {
            into,
            sources,
            stores,
        } = self;
        let streaming = stores.streaming();
        let piece_len = PIECE * S::F64_LANES;
        let whole_len = into.len() / piece_len * piece_len;
        let (whole_pieces, rest) = into.split_at_mut(whole_len);
        for (index, piece) in cast_slice_mut::<_, [S::f64s; PIECE]>(whole_pieces)
            .iter_mut()
            .enumerate()
        {
            let read = |source: &[f64]| -> [S::f64s; PIECE] {
                cast_slice(&source[index * piece_len..][..piece_len])[0]
            };
            let mut sums = read(sources[0]);
            for source in &sources[1..] {
                for (sum, value) in sums.iter_mut().zip(read(source)) {
                    *sum = simd.add_f64s(*sum, value);
                }
            }
            match &streaming {
                Some(streaming) => streaming.set(Cell::from_mut(piece), sums),
                None => *piece = sums,
            }
        }
        for (index, sum) in (whole_len..).zip(rest) {
            *sum = sources.iter().map(|source| source[index]).sum();
        }
    }
}
