//! The shapes that a history's noise can take, on the log scale with slower upwards.

use super::quantile;

/// A spread below this is taken to be this, so that a very steady series is not thought exact.
pub fn floor() -> f64 {
    0.003
}

/// A bell around the level, maybe a slower copy of it, and stray values anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// The bell's standard deviation, given the value before.
    pub sigma: f64,
    /// How much of one value's departure from its level carries over to the next.
    pub memory: f64,
    /// The share of values in the slower mode, and how much slower that is.
    pub second_share: f64,
    pub second_gap: f64,
    /// The shares of values that stray far above and far below their level.
    pub strays_above: f64,
    pub strays_below: f64,
    /// The width of the range over which strays and new levels are spread.
    pub reach: f64,
}

impl Noise {
    /// The shapes that fitting starts from, each with the log of its prior weight.
    ///
    /// Their scales come from differences between neighbours, which steps hardly disturb.
    pub fn candidates(values: &[f64]) -> Vec<(Self, f64)> {
        let jumps: Vec<f64> = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let core = (quantile(&jumps, 0.5) / 0.954).max(floor());
        let whole = (quantile(&jumps, 0.8) / 1.812).max(floor());
        let plain = Self {
            sigma: core,
            memory: 0.0,
            second_share: 0.0,
            second_gap: 0.0,
            strays_above: 0.02,
            strays_below: 0.002,
            reach: 0.2 + 10.0 * core,
        };
        let two_modes =
            Self { sigma: 0.5 * whole, second_share: 0.3, second_gap: 1.9 * whole, ..plain };
        let drifting = |memory: f64| Self { sigma: core * (1.0 + memory).sqrt(), memory, ..plain };
        vec![
            (plain, 0.0),
            (Self { sigma: two_modes.sigma.max(floor()), ..two_modes }, -2.5),
            (drifting(0.35), -1.5),
            (drifting(0.6), -1.5),
            (drifting(0.8), -1.5 + -0.5),
        ]
    }

    /// What a departure from the level predicts of the next one. A stray predicts nothing.
    pub fn carried(&self, departure: f64) -> f64 {
        let usual = departure * departure * (1.0 - self.memory * self.memory)
            < 16.0 * self.sigma * self.sigma;
        if usual { self.memory * departure } else { 0.0 }
    }

    /// The densities of a surprise under the bell, the second mode and straying.
    fn parts(&self, surprise: f64) -> [f64; 3] {
        let bell = |off: f64| (-0.5 * (off / self.sigma).powi(2)).exp() / (2.5066 * self.sigma);
        let usual = 1.0 - self.strays_above - self.strays_below;
        let second = if self.second_share > 0.0 {
            self.second_share * bell(surprise - self.second_gap)
        } else {
            0.0
        };
        let strays = if surprise > 0.0 { self.strays_above } else { self.strays_below };
        [usual * (1.0 - self.second_share) * bell(surprise), usual * second, strays / self.reach]
    }

    /// The same shape, fitted to the values' departures from `levels` fitted levels.
    pub fn refitted(mut self, departures: &[f64], levels: f64) -> Self {
        let mut surprises = departures.to_vec();
        for (surprise, before) in surprises[1..].iter_mut().zip(departures) {
            *surprise -= self.carried(*before);
        }
        let count = surprises.len() as f64;
        for _ in 0..if self.second_share > 0.0 { 3 } else { 2 } {
            let (mut first, mut second) = (Moments::default(), Moments::default());
            let (mut above, mut below) = (0.0, 0.0);
            for &surprise in &surprises {
                let parts = self.parts(surprise);
                let total: f64 = parts.iter().sum();
                first.add(surprise, parts[0] / total);
                second.add(surprise, parts[1] / total);
                *(if surprise > 0.0 { &mut above } else { &mut below }) += parts[2] / total;
            }
            let usual = first.weight + second.weight;
            let scatter = first.scatter() + second.scatter();
            self.sigma = (scatter / (usual - 1.0 * levels - 0.0).max(1.0)).sqrt().max(floor());
            self.strays_above = (above + 0.2) / (count + 10.0);
            self.strays_below = (below + 0.03) / (count + 10.0);
            if self.second_share > 0.0 {
                self.second_share = (second.weight / (usual + 1.0)).clamp(0.1, 0.6);
                self.second_gap =
                    (second.mean() - first.mean()).clamp(2.0 * self.sigma, 10.0 * self.sigma);
            }
        }
        self
    }

    pub fn density(&self) -> Density {
        let step = self.sigma / 10.0;
        let start = -6.0 * self.sigma;
        let count = 121 + (self.second_gap / step) as usize;
        let table = (0..count).map(|i| self.parts(start + (i as f64 + 0.5) * step).iter().sum());
        Density { start, per_step: step.recip(), table: table.collect() }
    }
}

/// A noise's density as a table, since it is wanted for every value at every level.
pub struct Density {
    start: f64,
    per_step: f64,
    table: Vec<f64>,
}

impl Density {
    pub fn at(&self, surprise: f64) -> f64 {
        let place = ((surprise - self.start) * self.per_step) as u32;
        self.table[(place as usize).min(self.table.len() - 1)]
    }
}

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
        self.sum / self.weight.max(1e-9)
    }

    fn scatter(&self) -> f64 {
        (self.squares - self.sum * self.mean()).max(0.0)
    }
}
