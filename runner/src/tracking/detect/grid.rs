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

/// One level that a history may be at.
pub struct Level {
    pub value: f64,
    /// The range of levels that this one stands for.
    pub width: f64,
}

/// Chooses the levels to try, the lowest first.
///
/// Levels lie only where values do, so a large step costs a small one no resolution. They lie
/// closer together where values are many, since those pin a level down more exactly.
pub fn grid(values: &[f64], noise: &Noise) -> Vec<Level> {
    let mut sorted = without_strays(values, noise);
    sorted.sort_unstable_by(f64::total_cmp);
    let mut cells = Cells {
        lowest: sorted[0],
        width: CELL_SIGMAS * noise.sigma,
    };
    while cells.group(&sorted).count() > CELLS {
        cells.width *= COARSENING;
    }
    cells
        .group(&sorted)
        .flat_map(|members| cells.levels(members))
        .collect()
}

/// Gives the values that have a neighbour close to them, and the newest, which may yet get one.
fn without_strays(values: &[f64], noise: &Noise) -> Vec<f64> {
    let near = COMPANY_SIGMAS * noise.sigma + noise.second_gap;
    let is_near_next = |index: usize| {
        let next = values.get(index + 1);
        next.is_none_or(|next| (next - values[index]).abs() < near)
    };
    (0..values.len())
        .filter(|&index| is_near_next(index) || (index > 0 && is_near_next(index - 1)))
        .map(|index| values[index])
        .collect()
}

/// Cells of one width, of which the first is centred on the lowest value.
#[derive(Clone, Copy)]
struct Cells {
    lowest: f64,
    width: f64,
}

impl Cells {
    fn number_of(self, value: f64) -> u64 {
        ((value - self.lowest) / self.width + 0.5) as u64
    }

    /// Gives the members of each cell that has any.
    fn group(self, sorted: &[f64]) -> impl Iterator<Item = &[f64]> {
        sorted.chunk_by(move |a, b| self.number_of(*a) == self.number_of(*b))
    }

    /// Splits the cell of these members into levels.
    fn levels(self, members: &[f64]) -> impl Iterator<Item = Level> {
        let parts = (members.len() as f64 / CROWD).sqrt() as usize + 1;
        let bottom = self.lowest + (self.number_of(members[0]) as f64 - 0.5) * self.width;
        let width = self.width / parts as f64;
        (0..parts).map(move |part| Level {
            value: bottom + (part as f64 + 0.5) * width,
            width,
        })
    }
}
