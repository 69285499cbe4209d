//! Tells from very few launches which of several rivals are clearly behind the best.
//!
//! No rank test can show anything with one or two launches a side. Rivals that solve one problem
//! scatter alike, though, so the repeated launches of some tell the noise of all.

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::summary::median;
use super::verdict::SMALLEST_EFFECT;

/// A rival is behind when its gap to the leader is this many standard errors.
const GAP_IN_LARGE_FIELD: f64 = 2.0;

/// Among few rivals there are few launches to save, so more caution costs little.
const GAP_IN_SMALL_FIELD: f64 = 3.0;
const SMALL_FIELD: usize = 16;

/// Few repeats give a rough figure of the noise. It is widened by this over their number, much as
/// Student's distribution would.
const CAUTION: f64 = 2.0;

/// Rivals, which are known by their places in the list that it was made from.
pub struct Race {
    rivals: Vec<Rival>,
    /// `None` until a rival has been launched twice.
    noise: Option<Noise>,
}

/// Its figures are losses: more is worse, and a difference of 0.01 is about one percent.
struct Rival {
    launches: f64,
    median: f64,
    best: f64,
}

#[derive(Clone, Copy)]
struct Noise {
    deviation: f64,
    /// The largest distance between two launches of one rival.
    widest_range: f64,
}

impl Race {
    /// There must be a rival, and each must have a value.
    pub fn of(values_by_rival: &[&[f64]], better: Better) -> Self {
        let losses_by_rival = losses(values_by_rival, better);
        let rival = |losses: &Vec<f64>| Rival {
            launches: losses.len() as f64,
            median: median(losses).unwrap_or(f64::INFINITY),
            best: losses.iter().copied().fold(f64::INFINITY, f64::min),
        };
        Self {
            rivals: losses_by_rival.iter().map(rival).collect(),
            noise: Noise::within(&losses_by_rival),
        }
    }

    pub fn is_noise_known(&self) -> bool {
        self.noise.is_some()
    }

    /// Orders the rivals from the best on. Of two that are alike, the one with more launches leads.
    pub fn ranking(&self) -> Vec<usize> {
        let deviation = self.noise.map_or(0.0, |noise| noise.deviation);
        let cautious_loss = |&place: &usize| {
            let rival = &self.rivals[place];
            rival.median + deviation / rival.launches.sqrt()
        };
        (0..self.rivals.len())
            .sorted_by(|a, b| cautious_loss(a).total_cmp(&cautious_loss(b)))
            .collect()
    }

    /// Whether a rival is worse than `leader` by more than noise explains, and by enough to matter.
    pub fn is_behind(&self, rival: usize, leader: usize) -> bool {
        let Some(noise) = self.noise else {
            return false;
        };
        let rival = &self.rivals[rival];
        let leader = &self.rivals[leader];
        let errors = if self.rivals.len() > SMALL_FIELD {
            GAP_IN_LARGE_FIELD
        } else {
            GAP_IN_SMALL_FIELD
        };
        let error = noise.deviation * (rival.launches.recip() + leader.launches.recip()).sqrt();
        let mut margin = (errors * error).max(SMALLEST_EFFECT.ln_1p());
        // A lone launch may have gone astray, as far as any other has.
        if rival.launches == 1.0 {
            margin = margin.max(noise.widest_range);
        }
        rival.best > leader.median && rival.median - leader.median > margin
    }
}

/// Values of zero or less have no logarithm, so then all are set against the largest.
fn losses(values_by_rival: &[&[f64]], better: Better) -> Vec<Vec<f64>> {
    let all = values_by_rival.iter().copied().flatten();
    let are_positive = all.clone().all(|&value| value > 0.0);
    let largest = all.fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let loss = |&value: &f64| {
        let scaled = if are_positive {
            value.ln()
        } else {
            value / largest
        };
        match better {
            Better::Lower => scaled,
            Better::Higher => -scaled,
        }
    };
    let losses_of = |values: &&[f64]| values.iter().map(loss).collect();
    values_by_rival.iter().map(losses_of).collect()
}

impl Noise {
    fn within(losses_by_rival: &[Vec<f64>]) -> Option<Self> {
        let mut squares = 0.0;
        let mut repeats = 0.0;
        let mut widest_range = 0.0;
        for losses in losses_by_rival {
            let mean = losses.iter().sum::<f64>() / losses.len() as f64;
            squares += losses.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>();
            repeats += losses.len() as f64 - 1.0;
            let (least, most) = losses.iter().minmax().into_option()?;
            widest_range = f64::max(widest_range, most - least);
        }
        (repeats > 0.0).then(|| Self {
            deviation: (squares / repeats).sqrt() * (1.0 + CAUTION / repeats),
            widest_range,
        })
    }
}
