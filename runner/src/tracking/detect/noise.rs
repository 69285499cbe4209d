//! The shapes that a history's noise can take, on the log scale with slower upwards.

use std::ops::RangeInclusive;

use super::values::{jumps, quantile};
use crate::stats::MEDIAN_JUMP;

/// No spread is taken to be below this, so that a very steady series is not thought exact.
const FLOOR: f64 = 0.005;

/// Four jumps in five between draws of a standard normal are shorter than `LONG_JUMP`.
const LONG_JUMP_SHARE: f64 = 0.8;
const LONG_JUMP: f64 = 1.812;

/// The shares of strays before any is seen, and how many values that belief is worth.
const STRAYS_ABOVE: f64 = 0.02;
const STRAYS_BELOW: f64 = 0.003;
const STRAYS_BELIEF: f64 = 10.0;

/// The range over which strays are spread: a fixed part, and so many standard deviations.
const REACH: f64 = 0.32;
const REACH_SIGMAS: f64 = 10.0;

/// A second mode as first guessed, in units of the spread of both modes together.
const MODE_SIGMA: f64 = 0.5;
const MODE_GAP: f64 = 1.9;
const MODE_SHARE: f64 = 0.3;
/// Beyond these bounds it would be part of the bell, strays, or another level.
const MODE_SHARES: RangeInclusive<f64> = 0.1..=0.6;
const MODE_GAP_SIGMAS: RangeInclusive<f64> = 2.0..=10.0;

/// The autocorrelations that are tried.
const MEMORIES: [f64; 3] = [0.35, 0.6, 0.8];

/// The logs of the prior odds against plain noise.
const ODDS_OF_MODES: f64 = -1.7;
const ODDS_OF_MEMORY: f64 = -2.2;

/// A departure of more standard deviations is a stray, which the next value does not inherit.
const STRAY_SIGMAS: f64 = 4.0;

/// Rounds of expectation and maximisation in one fit.
const FITTING_ROUNDS: usize = 3;

/// A bell around the level, maybe a slower copy of it, and stray values anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// The bell's standard deviation, given the value before.
    pub sigma: f64,
    /// How much of one value's departure from its level carries over to the next.
    pub memory: f64,
    /// The share of values in the slower mode, and how much slower that is.
    second_share: f64,
    pub second_gap: f64,
    /// The shares of values that stray far above and far below their level.
    strays_above: f64,
    strays_below: f64,
    /// The width of the range over which strays are spread.
    pub reach: f64,
}

/// A noise that fitting starts from.
pub struct StartingNoise {
    pub noise: Noise,
    /// The log of its prior odds against plain noise.
    pub prior_odds: f64,
}

/// The density of one surprise under each part of a noise.
struct Parts {
    bell: f64,
    second_mode: f64,
    strays: f64,
}

impl Parts {
    fn total(&self) -> f64 {
        self.bell + self.second_mode + self.strays
    }
}

impl StartingNoise {
    /// Gives the shapes to try on these values: plain noise, two modes, and several drifts.
    ///
    /// Their scales come from jumps between neighbours, which steps hardly disturb.
    pub fn all(values: &[f64]) -> Vec<Self> {
        let jumps = jumps(values);
        let sigma = (quantile(&jumps, 0.5) / MEDIAN_JUMP).max(FLOOR);
        let both_modes = (quantile(&jumps, LONG_JUMP_SHARE) / LONG_JUMP).max(FLOOR);
        let plain = Noise {
            sigma,
            memory: 0.0,
            second_share: 0.0,
            second_gap: 0.0,
            strays_above: STRAYS_ABOVE,
            strays_below: STRAYS_BELOW,
            reach: REACH + REACH_SIGMAS * sigma,
        };
        let two_modes = Noise {
            sigma: (MODE_SIGMA * both_modes).max(FLOOR),
            second_share: MODE_SHARE,
            second_gap: MODE_GAP * both_modes,
            ..plain
        };
        let mut shapes = vec![
            Self {
                noise: plain,
                prior_odds: 0.0,
            },
            Self {
                noise: two_modes,
                prior_odds: ODDS_OF_MODES,
            },
        ];
        for memory in MEMORIES {
            let drifting = Noise {
                sigma: sigma * (1.0 + memory).sqrt(),
                memory,
                ..plain
            };
            shapes.push(Self {
                noise: drifting,
                prior_odds: ODDS_OF_MEMORY,
            });
        }
        shapes
    }
}

impl Noise {
    /// Gives what a departure from the level predicts of the next one.
    pub fn carried(&self, departure: f64) -> f64 {
        let is_usual =
            departure.powi(2) * (1.0 - self.memory.powi(2)) < (STRAY_SIGMAS * self.sigma).powi(2);
        if is_usual {
            self.memory * departure
        } else {
            0.0
        }
    }

    /// A surprise is what is left of a departure once the part that was carried over is taken off.
    fn parts(&self, surprise: f64) -> Parts {
        let usual = 1.0 - self.strays_above - self.strays_below;
        let height = usual / (std::f64::consts::TAU.sqrt() * self.sigma);
        let bell = |share: f64, offset: f64| {
            if share > 0.0 {
                share * height * (-0.5 * (offset / self.sigma).powi(2)).exp()
            } else {
                0.0
            }
        };
        let strays = if surprise > 0.0 {
            self.strays_above
        } else {
            self.strays_below
        };
        Parts {
            bell: bell(1.0 - self.second_share, surprise),
            second_mode: bell(self.second_share, surprise - self.second_gap),
            strays: strays / self.reach,
        }
    }

    /// Fits this shape to the values' departures from their levels, which number `levels`.
    pub fn refitted(self, departures: &[f64], levels: f64) -> Self {
        let mut surprises = departures.to_vec();
        for (surprise, before) in surprises[1..].iter_mut().zip(departures) {
            *surprise -= self.carried(*before);
        }
        (0..FITTING_ROUNDS).fold(self, |noise, _| noise.improved(&surprises, levels))
    }

    /// Shares each surprise out among the parts, then fits each part to its share.
    fn improved(mut self, surprises: &[f64], levels: f64) -> Self {
        let mut bell = Moments::default();
        let mut second_mode = Moments::default();
        let mut strays_above = STRAYS_ABOVE * STRAYS_BELIEF;
        let mut strays_below = STRAYS_BELOW * STRAYS_BELIEF;
        for &surprise in surprises {
            let parts = self.parts(surprise);
            let total = parts.total();
            bell.add(surprise, parts.bell / total);
            second_mode.add(surprise, parts.second_mode / total);
            if surprise > 0.0 {
                strays_above += parts.strays / total;
            } else {
                strays_below += parts.strays / total;
            }
        }

        let usual = bell.weight + second_mode.weight;
        let variance = (bell.scatter() + second_mode.scatter()) / (usual - levels).max(1.0);
        self.sigma = variance.sqrt().max(FLOOR);
        let count_with_belief = surprises.len() as f64 + STRAYS_BELIEF;
        self.strays_above = strays_above / count_with_belief;
        self.strays_below = strays_below / count_with_belief;
        if self.second_share > 0.0 {
            let gap_sigmas = (second_mode.mean() - bell.mean()) / self.sigma;
            self.second_gap = clamp(gap_sigmas, MODE_GAP_SIGMAS) * self.sigma;
            self.second_share = clamp(second_mode.weight / (usual + 1.0), MODE_SHARES);
        }
        self
    }

    pub fn density(&self) -> Density {
        /// Past so many standard deviations only strays are left, whose density is flat.
        const TAIL: f64 = 6.0;
        const ENTRIES_PER_SIGMA: f64 = 10.0;
        let start = -TAIL * self.sigma;
        let step = self.sigma / ENTRIES_PER_SIGMA;
        let last_entry = ((self.second_gap - 2.0 * start) / step) as usize;
        let density_at = |entry: usize| self.parts(start + (entry as f64 + 0.5) * step).total();
        Density {
            start,
            per_step: step.recip(),
            table: (0..=last_entry).map(density_at).collect(),
        }
    }
}

fn clamp(value: f64, bounds: RangeInclusive<f64>) -> f64 {
    value.clamp(*bounds.start(), *bounds.end())
}

/// A noise's density as a table, since it is wanted for every value at every level.
pub struct Density {
    start: f64,
    per_step: f64,
    table: Vec<f64>,
}

impl Density {
    pub fn at(&self, surprise: f64) -> f64 {
        // The cast saturates, so what lies before the table gets its first entry.
        let place = ((surprise - self.start) * self.per_step) as u32;
        self.table[(place as usize).min(self.table.len() - 1)]
    }
}

/// The running sums of weighted values.
#[derive(Default)]
struct Moments {
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    fn mean(&self) -> f64 {
        self.sum / self.weight.max(f64::EPSILON)
    }

    /// Gives the weighted sum of the squared distances from the mean.
    fn scatter(&self) -> f64 {
        (self.squares - self.sum * self.mean()).max(0.0)
    }
}
