//! Fourier modes. Each evolves alone under the iteration, to a value that is known in closed form.

use std::f64::consts::TAU;

use super::domain::{Domain, coordinate};

/// A Fourier mode, as the real wave cos(θx·column + θy·row + phase).
pub struct Mode {
    /// How many periods fit into a row, and how many into a column.
    pub wave_numbers: (usize, usize),
    theta_x: f64,
    theta_y: f64,
    phase: f64,
    /// The cosine and sine of θx·column.
    waves: [Vec<f64>; 2],
}

impl Mode {
    /// The modes that are checked: the zero mode first, then low ones and high ones.
    pub fn checked(domain: &Domain) -> Vec<Self> {
        let columns = domain.columns;
        let rows = domain.all_rows;
        let low = [(0, 0), (1, 0), (0, 1), (2, 3)];
        let high = [(columns / 3, rows / 5), (columns / 2, rows / 2)];
        let mut wave_numbers: Vec<_> = low
            .into_iter()
            .chain(high)
            .map(|(p, q)| (p % columns, q % rows))
            .collect();
        wave_numbers.sort_unstable();
        wave_numbers.dedup();
        let mode = |(p, q): (usize, usize)| {
            let angle = |column: usize| TAU * (p * column % columns) as f64 / columns as f64;
            Self {
                wave_numbers: (p, q),
                theta_x: TAU * p as f64 / columns as f64,
                theta_y: TAU * q as f64 / rows as f64,
                // Off the axes of symmetry, so that both parts of the complex mode count.
                phase: if (p, q) == (0, 0) { 0.0 } else { 0.7 },
                waves: [f64::cos, f64::sin]
                    .map(|wave| (0..columns).map(|column| wave(angle(column))).collect()),
            }
        };
        wave_numbers.into_iter().map(mode).collect()
    }

    /// One row's part of the projection.
    pub fn project(&self, row: usize, values: &[f64]) -> f64 {
        self.shift_to_row(row, self.project_along_x(values))
    }

    /// The projections of a row on the cosine and on the sine of θx·column.
    fn project_along_x(&self, values: &[f64]) -> [f64; 2] {
        self.waves.each_ref().map(|wave| dot(wave, values))
    }

    /// Adds θy·row and the phase to the angle, by cos(a + b) = cos a · cos b − sin a · sin b.
    fn shift_to_row(&self, row: usize, [cosine, sine]: [f64; 2]) -> f64 {
        let angle = self.theta_y * row as f64 + self.phase;
        cosine * angle.cos() - sine * angle.sin()
    }

    /// The projection after `k` iterations: -f̂/4 · (1 - gᵏ)/(1 - g), with g = (cos θx + cos θy)/2.
    pub fn expected(&self, domain: &Domain, k: usize) -> f64 {
        // f is a product of two bells, so its projection needs no grid.
        let bell =
            |count| (0..count).map(move |index| (-10.0 * coordinate(index, count).powi(2)).exp());
        let bell_along_x: Vec<f64> = bell(domain.columns).collect();
        let along_x = self.project_along_x(&bell_along_x);
        let f_hat: f64 = bell(domain.all_rows)
            .enumerate()
            .map(|(row, f)| f * self.shift_to_row(row, along_x))
            .sum();
        // 1 - g, in a form that keeps its digits when it is tiny.
        let gap = (self.theta_x / 2.0).sin().powi(2) + (self.theta_y / 2.0).sin().powi(2);
        let series = match gap {
            0.0 => k as f64,
            ..0.5 => -(k as f64 * (-gap).ln_1p()).exp_m1() / gap,
            _ => (1.0 - (1.0 - gap).powi(k as i32)) / gap,
        };
        -f_hat / 4.0 * series
    }
}

/// The dot product. It keeps several running sums, which the compiler may hold in a vector.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<8>();
    let (b_chunks, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
