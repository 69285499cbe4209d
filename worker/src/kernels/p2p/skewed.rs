//! Grouped lines, swept with vectors along anti-diagonals.
//!
//! A bundle of lines is stored diagonal by diagonal: line `l` holds column `d - l` in diagonal `d`,
//! and column 0 is the value left of the strip. Line `l` lies in vector `l % V`, lane `l / V`, so
//! the line below is the same lane of the vector before, and only vector 0 needs a shift. Places
//! outside the strip are computed too, and never read.

use std::cell::Cell;
use std::ops::Range;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::strip::Strip;
use crate::simd::{Aligned, Level, Stores, StreamingStores, prefetch};

/// The most vectors in a diagonal: enough to hide the latency of an add, and few enough to stay
/// in registers. With AVX-512 they hold `BUNDLE` lines.
const VECTORS: usize = 4;
const BUNDLE: usize = 32;

/// With ordinary stores, memory is prefetched this many diagonals ahead.
const AHEAD: usize = 16;

pub struct Skewed {
    level: Level,
    columns: Range<usize>,
    group: usize,
    /// The vectors in a diagonal.
    vectors: usize,
    /// The lines in a bundle, which is also the values in a diagonal.
    height: usize,
    grid: Aligned<f64>,
    /// The line below the next bundle, with `height` spare places before column 0 and after the last.
    base: Vec<f64>,
}

impl Skewed {
    pub fn new(level: Level, columns: Range<usize>, lines: usize, group: usize) -> Self {
        let group = group.min(lines - 1);
        let lanes = level.lanes::<f64>();
        let vectors = group.div_ceil(lanes).next_power_of_two().min(VECTORS);
        let height = vectors * lanes;
        let base = vec![0.0; columns.len() + 2 * height];
        let mut strip = Self {
            level,
            columns,
            group,
            vectors,
            height,
            grid: Aligned::zeroed(0),
            base,
        };
        strip.grid = Aligned::zeroed(strip.place_of(lines - 1).bundle.end);
        strip
    }

    /// A bound on the values stored, at any SIMD level.
    pub fn most_values(width: usize, lines: usize, group: usize) -> usize {
        let group = group.min(lines);
        let height = group.clamp(8, BUNDLE).next_power_of_two();
        lines.div_ceil(group) * group.next_multiple_of(height) * (width + height)
    }

    /// The kind of store that a strip of this size is written with.
    pub fn stores(&self) -> Stores {
        Stores::for_array(&self.grid)
    }

    fn place_of(&self, j: usize) -> LinePlace {
        let group_index = (j - 1) / self.group;
        let line_in_group = (j - 1) % self.group;
        let index = group_index * self.group.div_ceil(self.height) + line_in_group / self.height;
        let len = (self.columns.len() + self.height) * self.height;
        LinePlace {
            bundle: index * len..(index + 1) * len,
            line_in_bundle: line_in_group % self.height,
        }
    }
}

/// Where a line of the grid is stored.
struct LinePlace {
    bundle: Range<usize>,
    line_in_bundle: usize,
}

/// Where line `l` lies in a diagonal.
#[inline(always)]
fn slot(l: usize, vectors: usize, lanes: usize) -> usize {
    l % vectors * lanes + l / vectors
}

impl Strip for Skewed {
    fn restart(&mut self, origin: f64) {
        let line = &mut self.base[self.height..];
        line[0] = origin;
        line[1..]
            .iter_mut()
            .zip(self.columns.clone())
            .for_each(|(value, i)| *value = i as f64);
    }

    fn advance(&mut self, first: usize, edge: &mut [f64]) {
        let stores = self.stores();
        for (j, edge) in (first..)
            .step_by(self.height)
            .zip(edge.chunks_mut(self.height))
        {
            let place = self.place_of(j);
            self.level.dispatch(Bundle {
                vectors: self.vectors,
                stores,
                stored: &mut self.grid[place.bundle],
                base: &mut self.base,
                edge,
            });
        }
    }

    fn line(&self, j: usize, values: &mut [f64]) {
        let place = self.place_of(j);
        let l = place.line_in_bundle;
        let slot = slot(l, self.vectors, self.height / self.vectors);
        let diagonals = self.grid[place.bundle]
            .chunks_exact(self.height)
            .skip(l + 1);
        values
            .iter_mut()
            .zip(diagonals)
            .for_each(|(value, diagonal)| *value = diagonal[slot]);
    }
}

/// The sweep of one bundle of lines.
struct Bundle<'a> {
    vectors: usize,
    stores: Stores,
    stored: &'a mut [f64],
    base: &'a mut [f64],
    edge: &'a mut [f64],
}

impl WithSimd for Bundle<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.vectors {
            1 => self.sweep::<S, 1>(simd),
            2 => self.sweep::<S, 2>(simd),
            _ => self.sweep::<S, VECTORS>(simd),
        }
    }
}

impl Bundle<'_> {
    #[inline(always)]
    fn sweep<S: Simd, const V: usize>(self, simd: S) {
        let Self {
            stores,
            stored,
            base,
            edge,
            ..
        } = self;
        let lanes = S::F64_LANES;
        let lines = edge.len();
        let height = V * lanes;
        let width = stored.len() / height - height;
        let top = slot(lines - 1, V, lanes);
        let streaming = stores.streaming();
        let mut front = Front::<S, V> {
            values: [Zeroable::zeroed(); V],
            below: [Zeroable::zeroed(); V],
        };
        let mut line_numbers = front.values;
        (0..height).for_each(|l| cast_slice_mut(&mut line_numbers)[slot(l, V, lanes)] = l as f64);

        let diagonals = Cell::from_mut(cast_slice_mut::<_, S::f64s>(stored).as_chunks_mut::<V>().0);
        let diagonals = diagonals.as_slice_of_cells();
        let base = Cell::from_mut(base).as_slice_of_cells();

        let mut d = 0;
        while d < width + lines {
            // Most diagonals of a full bundle start no line and end none.
            if d == height && lines == height && d < width {
                let places = base[height + d..].iter().zip(&base[d + 1..]);
                for (diagonal, (below, above)) in diagonals[d..width].iter().zip(places) {
                    front.step(simd, below.get());
                    front.store(diagonal, streaming.as_ref());
                    above.set(cast_slice(&[front.values[V - 1]])[lanes - 1]);
                }
                d = width;
            }
            front.step(simd, base[height + d].get());
            if d < lines {
                front.enter(simd, &line_numbers, d, edge[d]);
            }
            front.store(&diagonals[d], streaming.as_ref());
            let written = front.values;
            let written: &[f64] = cast_slice(&written);
            base[height + d + 1 - lines].set(written[top]);
            if let Some(l) = d.checked_sub(width) {
                edge[l] = written[slot(l, V, lanes)];
            }
            d += 1;
        }
    }
}

/// The last diagonal, and the points below those in it.
struct Front<S: Simd, const V: usize> {
    values: [S::f64s; V],
    below: [S::f64s; V],
}

impl<S: Simd, const V: usize> Front<S, V> {
    /// Moves on by one diagonal. `base` is the point below its first line.
    #[inline(always)]
    fn step(&mut self, simd: S, base: f64) {
        let mut shifted = [simd.splat_f64s(base)];
        let last: &[f64] = cast_slice(&self.values[V - 1..]);
        cast_slice_mut(&mut shifted)[1..].copy_from_slice(&last[..S::F64_LANES - 1]);
        let [mut below] = shifted;
        for v in 0..V {
            let left = self.values[v];
            // As in `Lines`, subtracting first changes no bit.
            self.values[v] = simd.add_f64s(left, simd.sub_f64s(below, self.below[v]));
            self.below[v] = below;
            below = left;
        }
    }

    #[inline(always)]
    fn store<'grid>(
        &self,
        diagonal: &'grid Cell<[S::f64s; V]>,
        streaming: Option<&StreamingStores<'grid>>,
    ) {
        if let Some(streaming) = streaming {
            return streaming.set(diagonal, self.values);
        }
        let ahead = diagonal.as_ptr().wrapping_add(AHEAD).cast::<u8>();
        (0..size_of_val(diagonal))
            .step_by(64)
            .for_each(|line| prefetch(ahead.wrapping_add(line)));
        diagonal.set(self.values);
    }

    /// Starts a line with `value`. It selects among whole vectors, because a store to one lane would
    /// hold up the next load of that vector.
    #[inline(always)]
    fn enter(&mut self, simd: S, line_numbers: &[S::f64s; V], line: usize, value: f64) {
        let line = simd.splat_f64s(line as f64);
        let value = simd.splat_f64s(value);
        for (values, &numbers) in self.values.iter_mut().zip(line_numbers) {
            *values = simd.select_f64s(simd.equal_f64s(numbers, line), value, *values);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::params::Order;
    use super::super::strip::Lines;
    use super::*;

    #[test]
    fn every_level_and_group_gives_the_lines_of_the_classic_sweep() {
        let shapes = [(1, 2), (1, 9), (3, 70), (37, 41), (80, 5)];
        for (level, (width, n)) in
            Level::available().flat_map(|level| shapes.map(|shape| (level, shape)))
        {
            for group in [2, 3, 8, 17, 32, 50] {
                let columns = 5..5 + width;
                let skewed = Skewed::new(level, columns.clone(), n, group);
                assert!(skewed.grid.len() <= Skewed::most_values(width, n, group));
                let strips: [Box<dyn Strip>; 2] = [
                    Box::new(Lines::new(columns, n, Order::Original)),
                    Box::new(skewed),
                ];
                let [classic, grouped] = strips.map(|mut strip| {
                    let mut edges: Vec<f64> = (1..n).map(|j| (j * j % 23) as f64).collect();
                    strip.restart(-11.0);
                    for (index, edge) in edges.chunks_mut(group).enumerate() {
                        strip.advance(1 + index * group, edge);
                    }
                    let mut grid = vec![0.0; width * (n - 1)];
                    (1..)
                        .zip(grid.chunks_mut(width))
                        .for_each(|(j, line)| strip.line(j, line));
                    (edges, grid)
                });
                assert_eq!(classic, grouped, "{level:?}, {width} by {n}, group {group}");
            }
        }
    }
}
