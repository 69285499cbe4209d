//! `stream`: the memory bandwidth of all ranks together, after McCalpin's STREAM.

use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Reduction, partition};
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Launch, median, most_ranks_per_host, needs_memory, params,
    rough_transfer_seconds,
};
use crate::simd::{Aligned, Level};

/// One round multiplies every value by (2 + SCALAR)·SCALAR, which this keeps near 1 for ever.
const SCALAR: f64 = std::f64::consts::SQRT_2 - 1.0;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Copy,
    Scale,
    Add,
    Triad,
}

impl Operation {
    /// In the order in which a round runs them.
    const ALL: [Self; 4] = [Self::Copy, Self::Scale, Self::Add, Self::Triad];

    fn metric(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Scale => "scale",
            Self::Add => "add",
            Self::Triad => "triad",
        }
    }

    fn arrays_moved(self) -> usize {
        match self {
            Self::Copy | Self::Scale => 2,
            Self::Add | Self::Triad => 3,
        }
    }
}

params! {
    pub struct Stream {
        /// Bytes in each of the three arrays, over all ranks. Take four times the caches or more.
        size: usize = size(256 << 20, 8..=1 << 50),
        /// Timed rounds of the four operations.
        iterations: usize = integer(10, 1..=1_000_000),
    }
}

impl Kernel for Stream {
    fn identity() -> Identity {
        Identity {
            name: "stream",
            version: 1,
            summary: "Memory bandwidth of all ranks together: copy, scale, add and triad.",
        }
    }

    fn metrics() -> Vec<MetricInfo> {
        let bandwidth = |name, help| metric::measured(name, "B/s", Better::Higher, help);
        vec![
            metric::time("One triad."),
            bandwidth("copy", "The bandwidth of c = a, which moves two arrays."),
            bandwidth("scale", "The bandwidth of b = s·c, which moves two arrays."),
            bandwidth(
                "add",
                "The bandwidth of c = a + b, which moves three arrays.",
            ),
            metric::ceiling(
                "triad",
                MEMORY_BANDWIDTH,
                "The bandwidth of a = b + s·c, which moves three arrays.",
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
            3.0 * self.size as f64 * most_ranks_per_host(layout) as f64 / ranks as f64,
            "size",
        ))
    }

    fn rough_seconds(&self, ranks: f64) -> f64 {
        // The four operations of a round move ten arrays between them.
        let bytes_per_round = 10.0 * self.size as f64 / ranks;
        (self.iterations + 2) as f64 * rough_transfer_seconds(bytes_per_round)
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let level = launch.simd();
        let len = partition(self.size / 8, world.size(), world.rank()).len();
        let mut arrays = [(); 3].map(|()| Aligned::<f64>::on_ordinary_pages(len));
        arrays[0]
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = initial_value(index));

        let mut seconds = Operation::ALL.map(|_| Vec::new());
        for _ in 0..=self.iterations {
            for (operation, samples) in Operation::ALL.into_iter().zip(&mut seconds) {
                samples.push(launch.seconds_of(|| apply(level, operation, &mut arrays)));
            }
        }
        let array_bytes = self.size / 8 * 8;
        for (operation, samples) in Operation::ALL.into_iter().zip(&mut seconds) {
            // The first round is the warm-up.
            let timed = &mut samples[1..];
            if operation == Operation::Triad {
                launch.times("time", timed);
            }
            world.all_reduce(timed, Reduction::Max);
            let bytes_moved = operation.arrays_moved() * array_bytes;
            launch.value(operation.metric(), bytes_moved as f64 / median(timed));
        }

        arrays[0][len / 2] = launch.fault.corrupt(arrays[0][len / 2]);
        launch.check(
            "arrays",
            "every element of the three arrays",
            self.first_wrong_element(&arrays),
        );
    }
}

fn initial_value(index: usize) -> f64 {
    1.0 + (index % 1024) as f64
}

fn apply(level: Level, operation: Operation, [a, b, c]: &mut [Aligned<f64>; 3]) {
    level.dispatch(
        #[inline(always)]
        || match operation {
            Operation::Copy => c.copy_from_slice(a),
            Operation::Scale => b
                .iter_mut()
                .zip(c.iter())
                .for_each(|(b, c)| *b = SCALAR * c),
            Operation::Add => c
                .iter_mut()
                .zip(a.iter().zip(b.iter()))
                .for_each(|(c, (a, b))| *c = a + b),
            Operation::Triad => a
                .iter_mut()
                .zip(b.iter().zip(c.iter()))
                .for_each(|(a, (b, c))| *a = b + SCALAR * c),
        },
    );
}

impl Stream {
    fn first_wrong_element(&self, arrays: &[Aligned<f64>; 3]) -> Option<String> {
        let growth = (2.0 + SCALAR) * SCALAR;
        let growth_before_last_round = growth.powi(self.iterations as i32);
        let factors = [
            growth_before_last_round * growth,
            growth_before_last_round * SCALAR,
            growth_before_last_round * (1.0 + SCALAR),
        ];
        let tolerance = 8.0 * (self.iterations + 1) as f64 * f64::EPSILON;
        arrays
            .iter()
            .zip(factors)
            .zip(["a", "b", "c"])
            .find_map(|((array, factor), name)| {
                let is_right = |index: usize| {
                    let expected = factor * initial_value(index);
                    (array[index] - expected).abs() <= tolerance * expected
                };
                let index = (0..array.len()).find(|&index| !is_right(index))?;
                Some(format!("{name}[{index}] is {}", array[index]))
            })
    }
}
