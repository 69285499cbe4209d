//! The launch's checks. They share no code with the sweeps.

use super::domain::Domain;
use super::facts::{Projection, Summary};
use super::solver::Solver;
use crate::comm::partition;
use crate::harness::Launch;
use crate::simd::Real;

/// Checks each projection against its closed form after `k` iterations. Collective.
pub fn modes<T: Real>(launch: &mut Launch, domain: &Domain, summary: &Summary, k: usize) {
    // u is never positive, so Σ|u| is the size of the zero mode.
    let magnitude = summary.projections[0].mode.expected(domain, k).abs();
    let rounding_of_solve = 2.0 * (k + 2) as f64 * T::EPSILON;
    let rounding_of_projection = (domain.columns + 4 * domain.all_rows + 64) as f64 * f64::EPSILON;
    let tolerance = (rounding_of_solve + rounding_of_projection) * magnitude;
    for Projection { mode, value } in &summary.projections {
        let (name, what) = match mode.wave_numbers {
            (0, 0) => ("sum".into(), "the sum over the interior"),
            (p, q) => (
                format!("mode({p},{q})"),
                "the projection on this Fourier mode",
            ),
        };
        launch.check_close(&name, what, mode.expected(domain, k), *value, tolerance);
    }
}

/// Checks the exchange with rows that are tagged with their place, since a wrong wrap hardly shows
/// in the solution. It overwrites the solver's rows. Collective.
pub fn halos<T: Real>(launch: &mut Launch, domain: &Domain, solver: &mut dyn Solver<T>) {
    let columns = domain.columns;
    let dropped_row = launch.fault.is("drop").then_some(domain.rows.start);
    let inner_rows = 1..domain.rows.len() as isize - 1;
    let mut values = vec![T::zeroed(); columns + 2];
    let mut failure = None;
    // Two rounds, because the halos alternate between two buffers.
    for round in 0..2 {
        // Tags stay below 2²⁴, so an f32 holds them exactly.
        let tag = |row: usize, column: usize| {
            T::round((1 + (row * 4099 + column + 7 * round) % 16_777_213) as f64)
        };
        solver.fill(&|row, values| {
            for (column, value) in values.iter_mut().enumerate() {
                *value = tag(row, column);
            }
            if dropped_row == Some(row) {
                values.fill(T::zeroed());
            }
        });
        for row in domain.with_halos().filter(|row| !inner_rows.contains(row)) {
            solver.read(row, &mut values);
            let global_row = domain.global(row);
            let expected =
                (0..columns + 2).map(|place| tag(global_row, (place + columns - 1) % columns));
            if !expected.eq(values.iter().copied()) {
                failure.get_or_insert_with(|| {
                    format!("local row {row} does not hold row {global_row}")
                });
            }
        }
    }
    launch.check(
        "halos",
        "tagged rows reach both neighbours, and wrap round",
        failure,
    );
}

/// Checks every point against `serial_grid`, which only rank 0 needs to have. Collective.
pub fn against_serial<T: Real>(
    launch: &mut Launch,
    domain: &Domain,
    solver: &mut dyn Solver<T>,
    serial_grid: &[T],
) {
    let Domain { comm, columns, .. } = *domain;
    let mut failure = None;
    let mut compare = |row: usize, values: &[T]| {
        let expected = &serial_grid[row * columns..][..columns];
        if let Some(column) = (0..columns).find(|&column| values[column] != expected[column]) {
            failure.get_or_insert_with(|| format!("row {row}, column {column} differs"));
        }
    };
    solver.each_row(domain, |row, values| {
        values[0] = T::round(launch.fault.corrupt(values[0].into()));
        if comm.rank() == 0 {
            compare(row, values)
        } else {
            comm.send(values, 0)
        }
    });
    if comm.rank() == 0 {
        let mut values = vec![T::zeroed(); columns];
        for rank in 1..comm.size() {
            for row in partition(domain.all_rows, comm.size(), rank) {
                comm.receive(&mut values, rank);
                compare(row, &values);
            }
        }
    }
    launch.check(
        "serial",
        "every point equals that of the solve on one rank",
        failure,
    );
}
