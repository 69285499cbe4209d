//! The iteration and its stopping rule, the same on every device.

use super::domain::Domain;
use crate::comm::Reduction;
use crate::harness::Laps;

/// A rank's rows on some device.
pub trait Solver<T> {
    /// Collective. Sets each row, given its global index, and exchanges the halos.
    fn fill(&mut self, row: &dyn Fn(usize, &mut [T]));

    /// Starts a solve: brings the rows and f from the host to a device with a memory of its own.
    fn upload(&mut self) {}

    /// Collective. Makes one pass of `updates.len()` iterations, and gives this rank's largest update in each.
    /// The rows stay as they are, so the pass can be made again with fewer iterations.
    fn advance(&mut self, updates: &mut [f64]);

    /// Makes the result of the last pass the rows.
    fn accept(&mut self);

    /// Collective. Brings the halos up to date.
    fn exchange(&mut self);

    /// Ends a solve: brings the rows back to the host.
    fn download(&mut self) {}

    /// Copies a row of [`Domain::with_halos`], between the values that the stencil would take for
    /// its left and right neighbours.
    fn read(&mut self, row: isize, values: &mut [T]);
}

#[derive(Default)]
pub struct Solution {
    pub iterations: usize,
    pub passes: usize,
    pub last_update: f64,
    /// The update in iterations 100, 200, …
    pub updates: Vec<f64>,
    pub seconds: f64,
    pub communicating: f64,
    pub transferring: f64,
}

/// Collective.
pub fn solve<T>(
    solver: &mut dyn Solver<T>,
    domain: &Domain,
    limit: usize,
    tolerance: f64,
) -> Solution {
    let (mut solution, mut block) = (Solution::default(), vec![0.0; domain.depth]);
    domain.comm.barrier();
    let (mut whole, mut laps) = (Laps::start(), Laps::start());
    solver.upload();
    solution.transferring = laps.lap();
    while solution.iterations < limit {
        let mut updates = &mut block[..domain.depth.min(limit - solution.iterations)];
        solver.advance(updates);
        solution.passes += 1;
        laps.lap();
        domain.comm.all_reduce(updates, Reduction::Max);
        solution.communicating += laps.lap();

        let stop = updates.iter().position(|&update| update <= tolerance);
        if let Some(stop) = stop.filter(|stop| stop + 1 < updates.len()) {
            updates = &mut updates[..=stop];
            solver.advance(&mut updates.to_vec());
            solution.passes += 1;
        }
        solver.accept();
        laps.lap();
        solver.exchange();
        solution.communicating += laps.lap();

        for &update in updates.iter() {
            solution.iterations += 1;
            solution.last_update = update;
            if solution.iterations.is_multiple_of(100) {
                solution.updates.push(update);
            }
        }
        if stop.is_some() {
            break;
        }
    }
    laps.lap();
    solver.download();
    solution.transferring += laps.lap();
    Solution {
        seconds: whole.lap(),
        ..solution
    }
}
