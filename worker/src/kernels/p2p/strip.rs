//! A rank's columns of the grid, and the classic way to sweep them.

use std::ops::Range;

use super::params::Order;
use crate::simd::Aligned;

pub trait Strip {
    /// Starts a sweep, with `origin` left of the strip in line 0.
    fn restart(&mut self, origin: f64);

    /// Computes and stores the lines from `first`, one for each value in `edge`.
    ///
    /// On entry, `edge` holds each line's value left of the strip. On return, it holds each line's last.
    fn advance(&mut self, first: usize, edge: &mut [f64]);

    /// Copies line `j` into `values`.
    fn line(&self, j: usize, values: &mut [f64]);
}

/// One line after another, each led by the value to its left.
pub struct Lines {
    grid: Aligned<f64>,
    pitch: usize,
    order: Order,
}

impl Lines {
    pub fn new(columns: Range<usize>, lines: usize, order: Order) -> Self {
        let pitch = columns.len() + 1;
        let mut grid = Aligned::zeroed(pitch * lines);
        grid[1..]
            .iter_mut()
            .zip(columns)
            .for_each(|(value, i)| *value = i as f64);
        Self { grid, pitch, order }
    }

    /// Advances with `point_from`, which takes the values to the left, below, and left of that.
    fn advance_by(
        &mut self,
        first: usize,
        edge: &mut [f64],
        point_from: impl Fn(f64, f64, f64) -> f64,
    ) {
        for (j, left) in (first..).zip(edge) {
            let (below, line) =
                self.grid[(j - 1) * self.pitch..][..2 * self.pitch].split_at_mut(self.pitch);
            line[0] = *left;
            let mut value = *left;
            for (point, below) in line[1..].iter_mut().zip(below.windows(2)) {
                value = point_from(value, below[1], below[0]);
                *point = value;
            }
            *left = value;
        }
    }
}

impl Strip for Lines {
    fn restart(&mut self, origin: f64) {
        self.grid[0] = origin;
    }

    fn advance(&mut self, first: usize, edge: &mut [f64]) {
        match self.order {
            Order::Original => {
                self.advance_by(first, edge, |left, below, diagonal| left + below - diagonal);
            }
            // Subtracting first leaves one add, not two, waiting for the point before. All values
            // are whole numbers, so the order changes no bit.
            Order::Reordered => {
                self.advance_by(first, edge, |left, below, diagonal| {
                    left + (below - diagonal)
                });
            }
        }
    }

    fn line(&self, j: usize, values: &mut [f64]) {
        values.copy_from_slice(&self.grid[j * self.pitch + 1..][..self.pitch - 1]);
    }
}
