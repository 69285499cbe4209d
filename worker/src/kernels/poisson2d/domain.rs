//! A rank's band of the periodic interior, and the right-hand side on it.

use std::ops::Range;

use super::Poisson2d;
use super::solve::Solver;
use crate::comm::{Comm, partition};
use crate::simd::Real;

/// Rows and columns count from 0 at the first interior one.
#[derive(Clone)]
pub struct Domain {
    pub comm: Comm,
    pub columns: usize,
    pub all_rows: usize,
    pub rows: Range<usize>,
    /// Rows in each halo.
    pub depth: usize,
}

impl Domain {
    pub fn new(params: &Poisson2d, comm: Comm) -> Self {
        let (columns, all_rows) = (params.nx - 2, params.ny - 2);
        let rows = partition(all_rows, comm.size(), comm.rank());
        Self {
            comm,
            columns,
            all_rows,
            rows,
            depth: params.depth_on(comm.size()),
        }
    }

    /// The rank's rows and those of both halos, counted from its first row.
    pub fn with_halos(&self) -> Range<isize> {
        -(self.depth as isize)..(self.rows.len() + self.depth) as isize
    }

    /// The global index of one of those.
    pub fn global(&self, row: isize) -> usize {
        (self.rows.start as isize + row).rem_euclid(self.all_rows as isize) as usize
    }

    /// A row of f. Every device takes it from here, so that all get the same bits.
    pub fn source<T: Real>(&self, row: isize, values: &mut [T]) {
        let y = coordinate(self.global(row), self.all_rows);
        for (column, value) in values.iter_mut().enumerate() {
            let x = coordinate(column, self.columns);
            *value = T::round((-10.0 * (x * x + y * y)).exp());
        }
    }

    /// Calls `visit` with each of the rank's rows and its global index.
    pub fn each_row<T: Real>(
        &self,
        solver: &mut dyn Solver<T>,
        mut visit: impl FnMut(usize, &mut [T]),
    ) {
        let mut values = vec![T::zeroed(); self.columns + 2];
        for (row, global) in (0..).zip(self.rows.clone()) {
            solver.read(row, &mut values);
            visit(global, &mut values[1..=self.columns]);
        }
    }

    /// The rank's rows, one after another.
    pub fn collect<T: Real>(&self, solver: &mut dyn Solver<T>) -> Vec<T> {
        let mut grid = Vec::with_capacity(self.rows.len() * self.columns);
        self.each_row(solver, |_, row| grid.extend_from_slice(row));
        grid
    }
}

/// x or y of one of `count` interior points.
pub fn coordinate(index: usize, count: usize) -> f64 {
    -1.0 + 2.0 * (index + 1) as f64 / (count + 1) as f64
}
