//! The vector loops.

use std::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use crate::simd::{Level, StreamingStores, prefetch};

/// Doubles in a cache line.
pub const LINE: usize = 8;

/// Vectors summed at a time, few enough to stay in registers.
const PIECE: usize = 4;

/// The doubles at the start of a source that are worth asking for ahead of time.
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

/// Asks for the start of a source, so that it travels between the cores along with its tag.
pub fn expect(source: &[f64]) {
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
    pub streaming: bool,
}

impl WithSimd for Total<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self {
            into,
            sources,
            streaming,
        } = self;
        let stores = streaming.then(|| StreamingStores);
        let len = PIECE * S::F64_LANES;
        let (whole, rest) = into.split_at_mut(into.len() / len * len);
        for (index, piece) in cast_slice_mut::<_, [S::f64s; PIECE]>(whole)
            .iter_mut()
            .enumerate()
        {
            let read = |source: &[f64]| -> [S::f64s; PIECE] {
                cast_slice(&source[index * len..][..len])[0]
            };
            let mut sums = read(sources[0]);
            for source in &sources[1..] {
                for (sum, value) in sums.iter_mut().zip(read(source)) {
                    *sum = simd.add_f64s(*sum, value);
                }
            }
            match &stores {
                Some(stores) => stores.set(Cell::from_mut(piece), sums),
                None => *piece = sums,
            }
        }
        for (index, sum) in (whole.len()..).zip(rest) {
            *sum = sources.iter().map(|source| source[index]).sum();
        }
    }
}
