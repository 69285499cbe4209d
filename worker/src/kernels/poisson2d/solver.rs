//! What each device provides to the solve and to the checks.

use super::domain::Domain;
use crate::simd::{Real, Stores};

/// A rank's rows on some device.
pub trait Solver<T> {
    /// Calls `set_row` with each row and its global index, then exchanges the halos. Collective.
    fn fill(&mut self, set_row: &dyn Fn(usize, &mut [T]));

    /// The kind of store that its passes use, if it chooses one by the size of the rows.
    fn chosen_stores(&self) -> Option<Stores> {
        None
    }

    /// Starts a solve: brings the rows and f from the host to a device with a memory of its own.
    fn upload(&mut self) {}

    /// Makes one pass of `updates.len()` iterations, and stores this rank's largest update of each
    /// in `updates`. Collective.
    ///
    /// The rows stay as they are, so the pass can be made again with fewer iterations.
    fn advance(&mut self, updates: &mut [f64]);

    /// Replaces the rows with the result of the last pass.
    fn accept(&mut self);

    /// Brings the halos up to date. Collective.
    fn exchange(&mut self);

    /// Ends a solve: brings the rows back to the host.
    fn download(&mut self) {}

    /// Copies a row of [`Domain::with_halos`] into `values`, which has two more places than the row.
    ///
    /// Its first and last place get what the stencil takes for the row's left and right neighbours.
    fn read(&mut self, row: isize, values: &mut [T]);
}

impl<T: Real> dyn Solver<T> + '_ {
    /// Calls `visit` with the global index and a copy of each of the rank's rows.
    pub fn each_row(&mut self, domain: &Domain, mut visit: impl FnMut(usize, &mut [T])) {
        let mut values = vec![T::zeroed(); domain.columns + 2];
        for (row, global_row) in (0..).zip(domain.rows.clone()) {
            self.read(row, &mut values);
            visit(global_row, &mut values[1..=domain.columns]);
        }
    }

    /// Copies the rank's rows into one array, one after another.
    pub fn collect_rows(&mut self, domain: &Domain) -> Vec<T> {
        let mut grid = Vec::with_capacity(domain.rows.len() * domain.columns);
        self.each_row(domain, |_, row| grid.extend_from_slice(row));
        grid
    }
}
