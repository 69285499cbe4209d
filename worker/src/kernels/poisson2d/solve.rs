//! The iteration and its stopping rule, the same on every device.

use super::domain::Domain;
use super::solver::Solver;
use crate::comm::Reduction;
use crate::harness::Laps;

/// How a solve went on this rank.
#[derive(Default)]
pub struct Solution {
    pub iterations: usize,
    pub passes: usize,
    pub last_update: f64,
    /// The update in iterations 100, 200, …
    pub updates: Vec<f64>,
    pub seconds: f64,
    pub communication_seconds: f64,
    pub transfer_seconds: f64,
}

/// Iterates until the largest update is at or below `tolerance`, or `limit` times. Collective.
pub fn solve<T>(
    solver: &mut dyn Solver<T>,
    domain: &Domain,
    limit: usize,
    tolerance: f64,
) -> Solution {
    let mut solution = Solution::default();
    let mut update_buffer = vec![0.0; domain.depth];
    domain.comm.barrier();
    let mut whole_solve = Laps::start();
    let mut laps = Laps::start();
    solver.upload();
    solution.transfer_seconds = laps.lap();
    while solution.iterations < limit {
        let mut updates = &mut update_buffer[..domain.depth.min(limit - solution.iterations)];
        solver.advance(updates);
        solution.passes += 1;
        laps.lap();
        domain.comm.all_reduce(updates, Reduction::Max);
        solution.communication_seconds += laps.lap();

        // A pass that went beyond the tolerance is made again, up to the iteration that met it.
        let converged_at = updates.iter().position(|&update| update <= tolerance);
        if let Some(last) = converged_at.filter(|last| last + 1 < updates.len()) {
            updates = &mut updates[..=last];
            solver.advance(&mut updates.to_vec());
            solution.passes += 1;
        }
        solver.accept();
        laps.lap();
        solver.exchange();
        solution.communication_seconds += laps.lap();

        for &update in updates.iter() {
            solution.iterations += 1;
            solution.last_update = update;
            if solution.iterations.is_multiple_of(100) {
                solution.updates.push(update);
            }
        }
        if converged_at.is_some() {
            break;
        }
    }
    laps.lap();
    solver.download();
    solution.transfer_seconds += laps.lap();
    Solution {
        seconds: whole_solve.lap(),
        ..solution
    }
}
