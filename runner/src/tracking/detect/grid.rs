//! The levels that are worth trying for a history.

use super::noise::Noise;

/// The most cells, which bounds the work for each value.
const CELLS: usize = 96;

/// A cell's width in standard deviations, and how it grows while there are too many.
const CELL_SIGMAS: f64 = 0.7;
const COARSENING: f64 = 1.3;

/// A value with no neighbour within so many standard deviations is a stray, and no level.
const COMPANY_SIGMAS: f64 = 3.0;

/// A cell with this many values holds two levels, with four times as many three, and so on.
const CROWD: f64 = 9.0;

pub struct Level {
    pub value: f64,
    /// The range of levels that this one stands for.
    pub width: f64,
}

/// Levels lie only where values do, so a large step costs a small one no resolution, and closer
/// together where values are many, since those pin a level down more exactly.
pub fn grid(values: &[f64], noise: &Noise) -> Vec<Level> {
    let near = COMPANY_SIGMAS * noise.sigma + noise.second_gap;
    // The newest value may yet get company.
    let is_near_next = |t: usize| {
        values
            .get(t + 1)
            .is_none_or(|next| (next - values[t]).abs() < near)
    };
    let has_company = |&t: &usize| is_near_next(t) || t > 0 && is_near_next(t - 1);
    let mut sorted: Vec<f64> = (0..values.len())
        .filter(has_company)
        .map(|t| values[t])
        .collect();
    sorted.sort_unstable_by(f64::total_cmp);

    let number = |value: f64, cell: f64| ((value - sorted[0]) / cell + 0.5) as u64;
    let cells = |cell: f64| sorted.chunk_by(move |a, b| number(*a, cell) == number(*b, cell));
    let mut cell = CELL_SIGMAS * noise.sigma;
    while cells(cell).count() > CELLS {
        cell *= COARSENING;
    }
    let split = |members: &[f64]| {
        let parts = (members.len() as f64 / CROWD).sqrt() as usize + 1;
        let bottom = sorted[0] + (number(members[0], cell) as f64 - 0.5) * cell;
        let width = cell / parts as f64;
        (0..parts).map(move |part| Level {
            value: bottom + (part as f64 + 0.5) * width,
            width,
        })
    };
    cells(cell).flat_map(split).collect()
}
