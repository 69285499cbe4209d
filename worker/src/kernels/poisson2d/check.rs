//! Checks that share nothing with the sweeps.

use std::f64::consts::TAU;

use super::domain::{Domain, coordinate};
use super::facts::Summary;
use super::solve::Solver;
use crate::comm::partition;
use crate::harness::Launch;
use crate::simd::Real;

/// A Fourier mode, as the real wave cos(θx·column + θy·row + phase).
pub struct Mode {
    numbers: (usize, usize),
    angles: (f64, f64),
    phase: f64,
    /// The cosine and sine of θx·column.
    waves: [Vec<f64>; 2],
}

impl Mode {
    /// The zero mode, low ones and high ones.
    pub fn chosen(domain: &Domain) -> Vec<Self> {
        let (columns, rows) = (domain.columns, domain.all_rows);
        let mut numbers = [
            (0, 0),
            (1, 0),
            (0, 1),
            (2, 3),
            (columns / 3, rows / 5),
            (columns / 2, rows / 2),
        ]
        .map(|(p, q)| (p % columns, q % rows))
        .to_vec();
        numbers.sort_unstable();
        numbers.dedup();
        let mode = |(p, q): (usize, usize)| {
            let angle = |column: usize| TAU * (p * column % columns) as f64 / columns as f64;
            Self {
                numbers: (p, q),
                angles: (
                    TAU * p as f64 / columns as f64,
                    TAU * q as f64 / rows as f64,
                ),
                // Off the axes of symmetry, so that both parts of the complex mode count.
                phase: if (p, q) == (0, 0) { 0.0 } else { 0.7 },
                waves: [f64::cos, f64::sin]
                    .map(|wave| (0..columns).map(|column| wave(angle(column))).collect()),
            }
        };
        numbers.into_iter().map(mode).collect()
    }

    /// One row's part of the projection.
    pub fn project(&self, row: usize, values: &[f64]) -> f64 {
        self.turn(row, self.waves.each_ref().map(|wave| dot(wave, values)))
    }

    fn turn(&self, row: usize, [cosine, sine]: [f64; 2]) -> f64 {
        let angle = self.angles.1 * row as f64 + self.phase;
        cosine * angle.cos() - sine * angle.sin()
    }

    /// The projection after `k` iterations: -f̂/4 · (1 - gᵏ)/(1 - g).
    fn expected(&self, domain: &Domain, k: usize) -> f64 {
        // f is a product of two bells, so its projection needs no grid.
        let bell =
            |count| (0..count).map(move |index| (-10.0 * coordinate(index, count).powi(2)).exp());
        let across: Vec<f64> = bell(domain.columns).collect();
        let parts = self.waves.each_ref().map(|wave| dot(wave, &across));
        let source: f64 = bell(domain.all_rows)
            .enumerate()
            .map(|(row, f)| f * self.turn(row, parts))
            .sum();
        // 1 - g, in a form that keeps its digits when it is tiny.
        let gap = (self.angles.0 / 2.0).sin().powi(2) + (self.angles.1 / 2.0).sin().powi(2);
        let series = match gap {
            0.0 => k as f64,
            ..0.5 => -(k as f64 * (-gap).ln_1p()).exp_m1() / gap,
            _ => (1.0 - (1.0 - gap).powi(k as i32)) / gap,
        };
        -source / 4.0 * series
    }
}

/// With several running sums, which the compiler may keep in a vector.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Collective. Each mode evolves alone, to a value known in closed form.
pub fn modes<T: Real>(launch: &mut Launch, domain: &Domain, summary: &Summary, k: usize) {
    // u is never positive, so Σ|u| is the size of the zero mode.
    let magnitude = summary.projections[0].0.expected(domain, k).abs();
    let projecting = (domain.columns + 4 * domain.all_rows + 64) as f64 * f64::EPSILON;
    let tolerance = (2.0 * (k + 2) as f64 * T::EPSILON + projecting) * magnitude;
    for (mode, observed) in &summary.projections {
        let (name, what) = match mode.numbers {
            (0, 0) => ("sum".into(), "the sum over the interior"),
            (p, q) => (
                format!("mode({p},{q})"),
                "the projection on this Fourier mode",
            ),
        };
        launch.check_close(&name, what, mode.expected(domain, k), *observed, tolerance);
    }
}

/// Collective. Exchanges rows that are tagged with their place, since a wrong wrap hardly shows in
/// the solution. Twice, because halos alternate between two buffers.
pub fn halos<T: Real>(launch: &mut Launch, domain: &Domain, solver: &mut dyn Solver<T>) {
    let (columns, mut wrong) = (domain.columns, None);
    let mut values = vec![T::zeroed(); columns + 2];
    for round in 0..2 {
        // Below 2²⁴, which an f32 holds exactly.
        let tag = |row: usize, column: usize| {
            T::round((1 + (row * 4099 + column + 7 * round) % 16_777_213) as f64)
        };
        let skipped = launch.fault.is("drop").then_some(domain.rows.start);
        solver.fill(&|row, values| match skipped == Some(row) {
            true => values.fill(T::zeroed()),
            false => values
                .iter_mut()
                .enumerate()
                .for_each(|(column, value)| *value = tag(row, column)),
        });
        let own = 1..domain.rows.len() as isize - 1;
        for row in domain.with_halos().filter(|row| !own.contains(row)) {
            solver.read(row, &mut values);
            let expected = (0..columns + 2)
                .map(|place| tag(domain.global(row), (place + columns - 1) % columns));
            if !expected.eq(values.iter().copied()) {
                wrong.get_or_insert_with(|| {
                    format!("local row {row} does not hold row {}", domain.global(row))
                });
            }
        }
    }
    launch.check(
        "halos",
        "tagged rows reach both neighbours, and wrap round",
        wrong,
    );
}

/// Collective. `serial` is the whole grid, on rank 0.
pub fn against_serial<T: Real>(
    launch: &mut Launch,
    domain: &Domain,
    solver: &mut dyn Solver<T>,
    serial: &[T],
) {
    let (comm, columns, mut wrong) = (domain.comm, domain.columns, None);
    let mut compare = |row: usize, values: &[T]| {
        let expected = &serial[row * columns..][..columns];
        if let Some(column) = (0..columns).find(|&column| values[column] != expected[column]) {
            wrong.get_or_insert_with(|| format!("row {row}, column {column} differs"));
        }
    };
    domain.each_row(solver, |row, values| {
        values[0] = T::round(launch.fault.corrupt(values[0].into()));
        if comm.rank() == 0 {
            compare(row, values)
        } else {
            comm.send(values, 0)
        }
    });
    let mut values = vec![T::zeroed(); columns];
    for rank in (1..comm.size()).filter(|_| comm.rank() == 0) {
        for row in partition(domain.all_rows, comm.size(), rank) {
            comm.receive(&mut values, rank);
            compare(row, &values);
        }
    }
    launch.check(
        "serial",
        "every point equals that of the solve on one rank",
        wrong,
    );
}
