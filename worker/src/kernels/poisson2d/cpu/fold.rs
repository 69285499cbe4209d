//! How a periodic row lies in memory, so that the stencil needs only whole, aligned vectors.
//!
//! The row is cut into one stretch per lane, and vector `j` holds column `j` of every stretch. A
//! point's left and right neighbours are then the same lane of the vectors before and after it.
//! Stretches that run past the row's end wrap round and repeat its first columns, so there is no
//! remainder loop. With one lane this is the ordinary layout.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Fold {
    columns: usize,
    lanes: usize,
    vectors: usize,
    /// Where the first lane's columns -1, -2, … are found.
    before: Vec<usize>,
    /// Where the columns that follow the last lane's stretch are found.
    after: Vec<usize>,
}

impl Fold {
    /// A layout from which up to `reach` vectors can be read beyond either end of a row.
    pub fn new(columns: usize, lanes: usize, reach: usize) -> Self {
        let vectors = columns.div_ceil(lanes).max(reach);
        let place = |column: usize| column % vectors * lanes + column / vectors;
        let before = (0..reach)
            .map(|k| place(columns - 1 - k % columns))
            .collect();
        let after = (0..reach)
            .map(|k| place((lanes * vectors + k) % columns))
            .collect();
        Self {
            columns,
            lanes,
            vectors,
            before,
            after,
        }
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn vectors(&self) -> usize {
        self.vectors
    }

    /// The values in a stored row: its vectors, and a ghost vector at each end.
    pub fn pitch(&self) -> usize {
        (self.vectors + 2) * self.lanes
    }

    pub fn reach(&self) -> usize {
        self.before.len()
    }

    /// The values in a row that is stored with all the vectors in reach.
    pub fn wide_pitch(&self) -> usize {
        (self.vectors + 2 * self.reach()) * self.lanes
    }

    /// Stores `values`, given in column order, as `row`.
    pub fn store<T: Copy>(&self, values: &[T], row: &mut [T]) {
        let mut repeating = values.iter().cycle();
        for lane in 0..self.lanes {
            let stretch = row[self.lanes..]
                .chunks_exact_mut(self.lanes)
                .take(self.vectors);
            stretch
                .zip(&mut repeating)
                .for_each(|(vector, value)| vector[lane] = *value);
        }
        self.wrap(row);
    }

    /// Puts a stored row back into column order.
    pub fn load<T: Copy>(&self, row: &[T], values: &mut [T]) {
        for (lane, stretch) in values[..self.columns].chunks_mut(self.vectors).enumerate() {
            let vectors = row[self.lanes..].chunks_exact(self.lanes);
            stretch
                .iter_mut()
                .zip(vectors)
                .for_each(|(value, vector)| *value = vector[lane]);
        }
    }

    /// What the stencil finds left of a stored row's first column, and right of its last.
    pub fn neighbours<T: Copy>(&self, row: &[T]) -> [T; 2] {
        let last = self.columns - 1;
        [
            row[0],
            row[(last % self.vectors + 2) * self.lanes + last / self.vectors],
        ]
    }

    /// Brings a stored row's two ghost vectors up to date.
    #[inline(always)]
    pub fn wrap<T: Copy>(&self, row: &mut [T]) {
        let (before, rest) = row.split_at_mut(self.lanes);
        let (core, after) = rest.split_at_mut(self.vectors * self.lanes);
        self.fill_before(core, before);
        self.fill_after(core, after);
    }

    /// Copies the vectors of `strip` and `margin` more on each side, without using the ghosts.
    #[inline(always)]
    pub fn gather<T: Copy>(&self, row: &[T], strip: &Range<usize>, margin: usize, out: &mut [T]) {
        let core = &row[self.lanes..][..self.vectors * self.lanes];
        let inside = strip.start.saturating_sub(margin)..self.vectors.min(strip.end + margin);
        let (before, rest) = out.split_at_mut(margin.saturating_sub(strip.start) * self.lanes);
        let (middle, after) = rest.split_at_mut(inside.len() * self.lanes);
        middle.copy_from_slice(&core[inside.start * self.lanes..inside.end * self.lanes]);
        self.fill_before(core, before);
        self.fill_after(core, after);
    }

    /// Fills the vectors before a row, where each lane holds the end of the lane before it.
    #[inline(always)]
    fn fill_before<T: Copy>(&self, core: &[T], out: &mut [T]) {
        let Some((_, shifted)) = out.split_first_mut() else {
            return;
        };
        shifted.copy_from_slice(&core[core.len() - 1 - shifted.len()..core.len() - 1]);
        for (vector, &place) in out.rchunks_exact_mut(self.lanes).zip(&self.before) {
            vector[0] = core[place];
        }
    }

    /// Fills the vectors after a row, where each lane holds the start of the lane after it.
    #[inline(always)]
    fn fill_after<T: Copy>(&self, core: &[T], out: &mut [T]) {
        let Some((_, shifted)) = out.split_last_mut() else {
            return;
        };
        shifted.copy_from_slice(&core[1..=shifted.len()]);
        for (vector, &place) in out.chunks_exact_mut(self.lanes).zip(&self.after) {
            vector[self.lanes - 1] = core[place];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lane_continues_periodically_in_both_directions() {
        for (columns, lanes, reach) in
            (1..40).flat_map(|n| [(n, 1, 1), (n, 2, 3), (n, 4, 8), (n, 16, 2)])
        {
            let fold = Fold::new(columns, lanes, reach);
            let values: Vec<usize> = (0..columns).collect();
            let mut row = vec![0; fold.pitch()];
            let mut loaded = vec![0; columns];
            fold.store(&values, &mut row);
            fold.load(&row, &mut loaded);
            assert_eq!(loaded, values);

            let mut wide = vec![0; (fold.vectors + 2 * reach) * lanes];
            fold.gather(&row, &(0..fold.vectors), reach, &mut wide);
            for (index, &column) in wide.iter().enumerate() {
                let unwrapped = index % lanes * fold.vectors + index / lanes;
                assert_eq!((column + reach) % columns, unwrapped % columns);
            }
            assert_eq!(row, wide[(reach - 1) * lanes..][..fold.pitch()]);
        }
    }
}
