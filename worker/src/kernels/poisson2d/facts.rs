//! What one look at every point of the solution finds.

use super::check::Mode;
use super::domain::Domain;
use super::solve::{Solution, Solver};
use crate::comm::Reduction;
use crate::harness::Launch;
use crate::harness::fault::Fault;
use crate::random::mix;
use crate::simd::Real;

pub struct Summary {
    min: f64,
    checksum: u64,
    /// The solution's projection on each mode. The first is its sum.
    pub projections: Vec<(Mode, f64)>,
}

/// Collective.
pub fn summarise<T: Real>(domain: &Domain, solver: &mut dyn Solver<T>, fault: &Fault) -> Summary {
    let modes = Mode::chosen(domain);
    let (mut min, mut checksum, mut sums) = (f64::INFINITY, 0u64, vec![0.0; modes.len()]);
    let mut wide = Vec::new();
    domain.each_row(solver, |row, values| {
        if row == domain.rows.start {
            values[0] = T::round(fault.corrupt(values[0].into()));
        }
        for (place, value) in (row * domain.columns..).zip(values.iter()) {
            checksum = checksum.wrapping_add(mix(value.bits() ^ mix(place as u64)));
            min = min.min((*value).into());
        }
        wide.clear();
        wide.extend(values.iter().map(|&value| -> f64 { value.into() }));
        sums.iter_mut()
            .zip(&modes)
            .for_each(|(sum, mode)| *sum += mode.project(row, &wide));
    });
    let comm = domain.comm;
    comm.all_reduce(&mut sums, Reduction::Sum);
    Summary {
        min: comm.combine(min, Reduction::Min),
        checksum: comm
            .all_gather(checksum)
            .into_iter()
            .fold(0, u64::wrapping_add),
        projections: modes.into_iter().zip(sums).collect(),
    }
}

impl Summary {
    pub fn report(&self, launch: &mut Launch, solution: &Solution) {
        launch.fact("iterations", solution.iterations);
        launch.fact("last_update", solution.last_update);
        launch.fact("updates", solution.updates.clone());
        launch.fact("sum", self.projections[0].1);
        launch.fact("min", self.min);
        // As text, because JSON readers round numbers of 64 bits.
        launch.fact("checksum", format!("{:016x}", self.checksum));
    }
}
