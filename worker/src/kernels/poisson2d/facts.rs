//! Sums up the solution, for the launch's facts and for the check of its modes.

use super::domain::Domain;
use super::modes::Mode;
use super::solve::Solution;
use super::solver::Solver;
use crate::comm::Reduction;
use crate::harness::Launch;
use crate::harness::fault::Fault;
use crate::random::mix;
use crate::simd::Real;

pub struct Summary {
    min: f64,
    checksum: u64,
    /// The first is on the zero mode, and so is the solution's sum.
    pub projections: Vec<Projection>,
}

/// The solution's projection on one mode.
pub struct Projection {
    pub mode: Mode,
    pub value: f64,
}

/// Reads every point of the solution once. Collective.
pub fn summarise<T: Real>(domain: &Domain, solver: &mut dyn Solver<T>, fault: &Fault) -> Summary {
    let modes = Mode::checked(domain);
    let mut min = f64::INFINITY;
    let mut checksum = 0u64;
    let mut sums = vec![0.0; modes.len()];
    let mut row_in_f64 = Vec::new();
    solver.each_row(domain, |row, values| {
        if row == domain.rows.start {
            values[0] = T::round(fault.corrupt(values[0].into()));
        }
        for (index, value) in (row * domain.columns..).zip(values.iter()) {
            checksum = checksum.wrapping_add(mix(value.bits() ^ mix(index as u64)));
            min = min.min((*value).into());
        }
        row_in_f64.clear();
        row_in_f64.extend(values.iter().map(|&value| -> f64 { value.into() }));
        for (sum, mode) in sums.iter_mut().zip(&modes) {
            *sum += mode.project(row, &row_in_f64);
        }
    });
    let comm = domain.comm;
    comm.all_reduce(&mut sums, Reduction::Sum);
    let checksum_by_rank = comm.all_gather(checksum);
    let projections = modes.into_iter().zip(sums);
    Summary {
        min: comm.combine(min, Reduction::Min),
        checksum: checksum_by_rank.into_iter().fold(0, u64::wrapping_add),
        projections: projections
            .map(|(mode, value)| Projection { mode, value })
            .collect(),
    }
}

impl Summary {
    pub fn report(&self, launch: &mut Launch, solution: &Solution) {
        launch.fact("iterations", solution.iterations);
        launch.fact("last_update", solution.last_update);
        launch.fact("updates", solution.updates.clone());
        launch.fact("sum", self.projections[0].value);
        launch.fact("min", self.min);
        // As text, because JSON readers round numbers of 64 bits.
        launch.fact("checksum", format!("{:016x}", self.checksum));
    }
}
