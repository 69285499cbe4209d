//! A rank's band of the periodic interior, and the right-hand side on it.

use std::ops::Range;

use super::params::Poisson2d;
use crate::comm::{Comm, partition};
use crate::simd::Real;

/// Rows and columns count from 0 at the first interior one.
#[derive(Clone)]
pub struct Domain {
    pub comm: Comm,
    pub columns: usize,
    /// The rows of all ranks together.
    pub all_rows: usize,
    /// This rank's rows.
    pub rows: Range<usize>,
    /// Rows in each halo.
    pub depth: usize,
}

impl Domain {
    pub fn new(params: &Poisson2d, comm: Comm) -> Self {
        let all_rows = params.ny - 2;
        Self {
            comm,
            columns: params.nx - 2,
            all_rows,
            rows: partition(all_rows, comm.size(), comm.rank()),
            depth: params.depth_on(comm.size()),
        }
    }

    /// The rank's rows and those of both halos, counted from its first row.
    pub fn with_halos(&self) -> Range<isize> {
        -(self.depth as isize)..(self.rows.len() + self.depth) as isize
    }

    /// The global index of a row of [`Self::with_halos`].
    pub fn global(&self, row: isize) -> usize {
        (self.rows.start as isize + row).rem_euclid(self.all_rows as isize) as usize
    }

    /// Computes a row of f. Every device takes it from here, so that all get the same bits.
    pub fn source<T: Real>(&self, row: isize, values: &mut [T]) {
        let y = coordinate(self.global(row), self.all_rows);
        for (column, value) in values.iter_mut().enumerate() {
            let x = coordinate(column, self.columns);
            *value = T::round((-10.0 * (x * x + y * y)).exp());
        }
    }
}

/// The x or y of interior point `index`, on an axis that has `count` of them.
pub fn coordinate(index: usize, count: usize) -> f64 {
    -1.0 + 2.0 * (index + 1) as f64 / (count + 1) as f64
}
