//! `stream`: the memory bandwidth of all ranks together, after McCalpin's STREAM.

use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Reduction, partition};
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Launch, fullest_host, median, needs_memory, params};
use crate::simd::{Aligned, Level};

/// One round multiplies every value by (2 + SCALAR)·SCALAR, which this keeps near 1 for ever.
const SCALAR: f64 = std::f64::consts::SQRT_2 - 1.0;

/// Each operation's metric, and the arrays that it moves.
const OPERATIONS: [(&str, usize); 4] = [("copy", 2), ("scale", 2), ("add", 3), ("triad", 3)];

params! {
    pub struct Stream {
        /// Bytes in each of the three arrays, over all ranks. Take four times the caches or more.
        size: usize = size(256 << 20, 8..=1 << 50),
        /// Timed rounds of the four operations.
        iterations: usize = integer(10, 1..=1_000_000),
    }
}

impl Kernel for Stream {
    fn identity() -> (&'static str, u32, &'static str) {
        (
            "stream",
            1,
            "Memory bandwidth of all ranks together: copy, scale, add and triad.",
        )
    }

    fn metrics() -> Vec<MetricInfo> {
        let bandwidth = |name, help| metric::measured(name, "B/s", Better::Higher, help);
        vec![
            metric::time("One triad."),
            bandwidth("copy", "c = a: two arrays per second."),
            bandwidth("scale", "b = s·c: two arrays per second."),
            bandwidth("add", "c = a + b: three arrays per second."),
            metric::ceiling(
                "triad",
                MEMORY_BANDWIDTH,
                "a = b + s·c: three arrays per second.",
            ),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let ranks = layout.ranks() as usize;
        if self.size / 8 < ranks {
            let message = format!(
                "`size` must give each rank a double: at least {} bytes",
                8 * ranks
            );
            return Err(Refusal::new("size", message));
        }
        Ok(needs_memory(
            3.0 * self.size as f64 * fullest_host(layout) as f64 / ranks as f64,
            "size",
        ))
    }

    fn run(&self, launch: &mut Launch) {
        let (world, level) = (launch.world, launch.simd());
        let len = partition(self.size / 8, world.size(), world.rank()).len();
        let mut arrays = [(); 3].map(|()| Aligned::<f64>::on_ordinary_pages(len));
        arrays[0]
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = first_value(index));

        let mut seconds = OPERATIONS.map(|_| Vec::new());
        for _ in 0..=self.iterations {
            for (operation, samples) in seconds.iter_mut().enumerate() {
                samples.push(launch.timed(|| apply(level, operation, &mut arrays)).0);
            }
        }
        launch.times("time", &seconds[3][1..]);
        for ((name, moved), samples) in OPERATIONS.into_iter().zip(&mut seconds) {
            world.all_reduce(samples, Reduction::Max);
            launch.value(
                name,
                (moved * (self.size / 8 * 8)) as f64 / median(&samples[1..]),
            );
        }

        arrays[0][len / 2] = launch.fault.corrupt(arrays[0][len / 2]);
        launch.check(
            "arrays",
            "every element of the three arrays",
            self.first_wrong(&arrays),
        );
    }
}

fn first_value(index: usize) -> f64 {
    1.0 + (index % 1024) as f64
}

fn apply(level: Level, operation: usize, [a, b, c]: &mut [Aligned<f64>; 3]) {
    level.dispatch(
        #[inline(always)]
        || match operation {
            0 => c.copy_from_slice(a),
            1 => b
                .iter_mut()
                .zip(c.iter())
                .for_each(|(b, c)| *b = SCALAR * c),
            2 => c
                .iter_mut()
                .zip(a.iter().zip(b.iter()))
                .for_each(|(c, (a, b))| *c = a + b),
            _ => a
                .iter_mut()
                .zip(b.iter().zip(c.iter()))
                .for_each(|(a, (b, c))| *a = b + SCALAR * c),
        },
    );
}

impl Stream {
    fn first_wrong(&self, arrays: &[Aligned<f64>; 3]) -> Option<String> {
        let growth = (2.0 + SCALAR) * SCALAR;
        let before = growth.powi(self.iterations as i32);
        let factors = [before * growth, before * SCALAR, before * (1.0 + SCALAR)];
        let tolerance = 8.0 * (self.iterations + 1) as f64 * f64::EPSILON;
        arrays
            .iter()
            .zip(factors)
            .zip(["a", "b", "c"])
            .find_map(|((array, factor), name)| {
                let is_right = |index: usize| {
                    let expected = factor * first_value(index);
                    (array[index] - expected).abs() <= tolerance * expected
                };
                let index = (0..array.len()).find(|&index| !is_right(index))?;
                Some(format!("{name}[{index}] is {}", array[index]))
            })
    }
}
