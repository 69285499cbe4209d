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

pub struct Posterior {
    /// The log of the probability of the values under this noise, over all ways to cut them.
    pub evidence: f64,
    /// For each value, the probability that a new level starts with it.
    pub starts: Vec<f64>,
    /// Each value less its likeliest level.
    pub departures: Vec<f64>,
}

/// `hazards` has an entry for each value but the first.
pub fn infer(values: &[f64], noise: &Noise, hazards: &[Hazard]) -> Posterior {
    let mut trellis = Trellis::start(values, noise);
    values
        .windows(2)
        .zip(hazards)
        .for_each(|(pair, &hazard)| trellis.advance(pair[0], pair[1], hazard));
    trellis.look_back(values)
}

/// One value at one level.
#[derive(Clone, Copy)]
struct Cell {
    /// The probability of this level and this value, given the values before.
    belief: f64,
    /// The likelihood of the value, times the chance of staying at this level, or of stepping to it.
    stay: f64,
    step: f64,
}

struct Trellis {
    noise: Noise,
    density: Density,
    levels: Vec<Level>,
    /// A row of levels for each value so far.
    cells: Vec<Cell>,
    /// Each row's sum of beliefs: the likelihood of its value, given those before.
    likelihoods: Vec<f64>,
    /// What the newest row expects: the level, and the departure from it that carries over.
    level: f64,
    carried: f64,
}

impl Trellis {
    fn start(values: &[f64], noise: &Noise) -> Self {
        let (levels, density) = (grid(values, noise), noise.density());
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

    fn advance(&mut self, previous: f64, value: f64, hazard: Hazard) {
        let (noise, end) = (self.noise, self.cells.len());
        let calm = 1.0 - hazard.slower - hazard.faster;
        let per_range = (STEP_RANGE + STEP_RANGE_SIGMAS * noise.sigma).recip();
        let scale = self.likelihoods[self.likelihoods.len() - 1].recip();
        self.cells.extend_from_within(end - self.levels.len()..);
        for (cell, level) in self.cells[end..].iter_mut().zip(&self.levels) {
            // A new level inherits the expected departure, which spares a sum over pairs of levels.
            let if_new = self.density.at(value - level.value - self.carried);
            let if_old = if noise.memory > 0.0 {
                self.density
                    .at(value - level.value - noise.carried(previous - level.value))
            } else {
                if_new
            };
            let chance = if level.value > self.level {
                hazard.slower
            } else {
                hazard.faster
            };
            cell.stay = if_old * calm;
            cell.step = if_new * chance * level.width * per_range;
            cell.belief = cell.belief * scale * cell.stay + cell.step;
        }
        self.sum_up(value);
    }

    /// Notes what the newest row, that of `value`, adds up to and expects.
    fn sum_up(&mut self, value: f64) {
        let row = &self.cells[self.cells.len() - self.levels.len()..];
        let (mut likelihood, mut expected, mut carried) = (0.0, 0.0, 0.0);
        for (cell, level) in row.iter().zip(&self.levels) {
            likelihood += cell.belief;
            expected += cell.belief * level.value;
            carried += cell.belief * self.noise.carried(value - level.value);
        }
        (self.level, self.carried) = (expected / likelihood, carried / likelihood);
        self.likelihoods.push(likelihood);
    }

    /// Weighs each belief by how well its level explains the later values.
    fn look_back(&self, values: &[f64]) -> Posterior {
        let (mut starts, mut departures) = (vec![0.0; values.len()], values.to_vec());
        let mut ahead = vec![1.0; self.levels.len()];
        for (t, row) in self.cells.chunks_exact(self.levels.len()).enumerate().rev() {
            let (mut step, mut best, mut likeliest) = (0.0, 0.0, 0.0);
            for ((cell, ahead), level) in row.iter().zip(&ahead).zip(&self.levels) {
                step += cell.step * ahead;
                if cell.belief * ahead > best {
                    (best, likeliest) = (cell.belief * ahead, level.value);
                }
            }
            let scale = self.likelihoods[t].recip();
            starts[t] = step * scale;
            departures[t] -= likeliest;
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
