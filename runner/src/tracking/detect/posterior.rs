//! How likely a change is at each place: the forward-backward algorithm over a grid of levels.
//!
//! With each value the level either stays or steps to any other, so the work for a value grows
//! with the number of levels, not with its square.

use super::grid::{Level, grid};
use super::noise::{Density, Noise};

/// The range over which steps are spread, on the log scale: a fixed part, and standard deviations.
const STEP_RANGE: f64 = 0.1;
const STEP_RANGE_SIGMAS: f64 = 3.0;

/// The prior probabilities that a slower and a faster level start with a value.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub slower: f64,
    pub faster: f64,
}

/// What the values say about their levels, under one noise.
pub struct Posterior {
    /// The log of the probability of the values under this noise, over all ways to cut them.
    pub evidence: f64,
    /// For each value, the probability that a new level starts with it.
    pub starts: Vec<f64>,
    /// Each value less its likeliest level.
    pub departures: Vec<f64>,
}

/// Works out where levels start. `hazards` has an entry for each value but the first.
pub fn infer(values: &[f64], noise: &Noise, hazards: &[Hazard]) -> Posterior {
    let mut trellis = Trellis::start(values, noise);
    for (pair, &hazard) in values.windows(2).zip(hazards) {
        trellis.advance(pair[0], pair[1], hazard);
    }
    trellis.look_back(values)
}

/// One value at one level.
#[derive(Clone, Copy)]
struct Cell {
    /// The probability of this level and this value, given the values before.
    belief: f64,
    /// The likelihood of the value, times the chance of staying at this level.
    stay: f64,
    /// The likelihood of the value, times the chance of stepping to this level.
    step: f64,
}

/// The forward pass: every value so far at every level.
struct Trellis {
    noise: Noise,
    density: Density,
    levels: Vec<Level>,
    /// A row of levels for each value so far.
    cells: Vec<Cell>,
    /// Each row's sum of beliefs: the likelihood of its value, given those before.
    likelihoods: Vec<f64>,
    /// The level that the newest row expects.
    level: f64,
    /// The departure from that level that it expects to carry over to the next value.
    carried: f64,
}

impl Trellis {
    fn start(values: &[f64], noise: &Noise) -> Self {
        let levels = grid(values, noise);
        let density = noise.density();
        let mut cells = Vec::with_capacity(values.len() * levels.len());
        cells.extend(levels.iter().map(|level| Cell {
            belief: level.width * density.at(values[0] - level.value),
            stay: 0.0,
            step: 0.0,
        }));
        let likelihoods = Vec::with_capacity(values.len());
        let mut trellis = Self {
            noise: *noise,
            density,
            levels,
            cells,
            likelihoods,
            level: 0.0,
            carried: 0.0,
        };
        trellis.sum_up(values[0]);
        trellis
    }

    /// Adds the row of `value`, which follows `previous`.
    fn advance(&mut self, previous: f64, value: f64, hazard: Hazard) {
        let noise = self.noise;
        let row_start = self.cells.len();
        let chance_of_staying = 1.0 - hazard.slower - hazard.faster;
        let per_range = (STEP_RANGE + STEP_RANGE_SIGMAS * noise.sigma).recip();
        let scale = self.likelihoods[self.likelihoods.len() - 1].recip();
        self.cells
            .extend_from_within(row_start - self.levels.len()..);
        for (cell, level) in self.cells[row_start..].iter_mut().zip(&self.levels) {
            // A new level inherits the expected departure, which spares a sum over pairs of levels.
            let if_stepped = self.density.at(value - level.value - self.carried);
            let if_stayed = if noise.memory > 0.0 {
                self.density
                    .at(value - level.value - noise.carried(previous - level.value))
            } else {
                if_stepped
            };
            let chance_of_step = if level.value > self.level {
                hazard.slower
            } else {
                hazard.faster
            };
            cell.stay = if_stayed * chance_of_staying;
            cell.step = if_stepped * chance_of_step * level.width * per_range;
            cell.belief = cell.belief * scale * cell.stay + cell.step;
        }
        self.sum_up(value);
    }

    /// Notes what the newest row, that of `value`, adds up to and expects.
    fn sum_up(&mut self, value: f64) {
        let row = &self.cells[self.cells.len() - self.levels.len()..];
        let mut likelihood = 0.0;
        let mut expected = 0.0;
        let mut carried = 0.0;
        for (cell, level) in row.iter().zip(&self.levels) {
            likelihood += cell.belief;
            expected += cell.belief * level.value;
            carried += cell.belief * self.noise.carried(value - level.value);
        }
        self.level = expected / likelihood;
        self.carried = carried / likelihood;
        self.likelihoods.push(likelihood);
    }

    /// The backward pass: weighs each belief by how well its level explains the later values.
    fn look_back(&self, values: &[f64]) -> Posterior {
        let mut starts = vec![0.0; values.len()];
        let mut departures = values.to_vec();
        // For each level, the likelihood of the values after the row at hand.
        let mut ahead = vec![1.0; self.levels.len()];
        for (index, row) in self.cells.chunks_exact(self.levels.len()).enumerate().rev() {
            let mut step = 0.0;
            let mut highest_belief = 0.0;
            let mut likeliest_level = 0.0;
            for ((cell, ahead), level) in row.iter().zip(&ahead).zip(&self.levels) {
                step += cell.step * ahead;
                if cell.belief * ahead > highest_belief {
                    highest_belief = cell.belief * ahead;
                    likeliest_level = level.value;
                }
            }
            let scale = self.likelihoods[index].recip();
            starts[index] = step * scale;
            departures[index] -= likeliest_level;
            for (cell, ahead) in row.iter().zip(&mut ahead) {
                *ahead = (cell.stay * *ahead + step) * scale;
            }
        }
        let evidence = self
            .likelihoods
            .iter()
            .map(|likelihood| likelihood.ln())
            .sum();
        Posterior {
            evidence,
            starts,
            departures,
        }
    }
}
