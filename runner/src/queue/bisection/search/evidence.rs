//! What the probes say about the size of a step in each gap between measured commits.
//!
//! The difference of a probe's logarithms is the sum of the steps between its commits, plus normal
//! noise. That is a linear model, and with a normal prior for each step, the likelihood of any set
//! of steps has a closed form. It is built up one step at a time, as in forward regression.

use super::probe::Probe;
use crate::experiment::plan::CommitPair;
use crate::stats::{MEDIAN_JUMP, median};

/// How much two builds, or two probes, differ for no reason that more launches would average out.
const IRREDUCIBLE_NOISE: f64 = 0.007;

/// A launch further from its commit's median than this many deviations counts as if it were there.
const OUTLIER_DEVIATIONS: f64 = 2.5;

pub struct Evidence {
    /// For each two gaps, the summed weight of the probes that span both.
    shared_weight: Vec<Vec<f64>>,
    /// For each gap, the weighted sum of the differences that span it and are not yet explained.
    unexplained: Vec<f64>,
    /// The prior variance of a step.
    step_variance: f64,
}

impl Evidence {
    /// `probes` must be usable, and `typical_step` is the size that is expected of a logarithm's step.
    pub fn new(probes: &[&Probe], gaps: &[CommitPair], typical_step: f64) -> Self {
        let noise = launch_noise(probes);
        let mut shared_weight = vec![vec![0.0; gaps.len()]; gaps.len()];
        let mut unexplained = vec![0.0; gaps.len()];
        for probe in probes {
            let difference =
                level(&probe.later_values, noise) - level(&probe.earlier_values, noise);
            let variance_of = |values: &[f64]| noise.powi(2) / values.len() as f64;
            let variance = variance_of(&probe.earlier_values)
                + variance_of(&probe.later_values)
                + IRREDUCIBLE_NOISE.powi(2);
            let first = gaps.partition_point(|gap| gap.earlier < probe.pair.earlier);
            let end = gaps.partition_point(|gap| gap.later <= probe.pair.later);
            for gap in first..end {
                unexplained[gap] += difference / variance;
                for weight in &mut shared_weight[gap][first..end] {
                    *weight += variance.recip();
                }
            }
        }
        Self {
            shared_weight,
            unexplained,
            step_variance: typical_step.powi(2),
        }
    }

    /// The logarithm of how much likelier the probes are with a step in `gap` than without.
    pub fn support(&self, gap: usize) -> f64 {
        self.support_from(self.unexplained[gap], self.shared_weight[gap][gap])
    }

    /// The [`Self::support`] for a step in `gap`, once there is one in `other`.
    pub fn support_beside(&self, gap: usize, other: usize) -> f64 {
        let share = self.share(gap, other);
        self.support_from(
            self.unexplained[gap] - share * self.unexplained[other],
            self.shared_weight[gap][gap] - share * self.shared_weight[gap][other],
        )
    }

    /// Takes out all that a step in `known` explains.
    pub fn allow_for(&mut self, known: usize) {
        let gaps = 0..self.unexplained.len();
        let shares: Vec<f64> = gaps.map(|gap| self.share(gap, known)).collect();
        let unexplained_at_known = self.unexplained[known];
        let weights_at_known = self.shared_weight[known].clone();
        for (gap, share) in shares.into_iter().enumerate() {
            self.unexplained[gap] -= share * unexplained_at_known;
            for (weight, at_known) in self.shared_weight[gap].iter_mut().zip(&weights_at_known) {
                *weight -= share * at_known;
            }
        }
    }

    /// How much of the evidence on `other` also bears on `gap`.
    fn share(&self, gap: usize, other: usize) -> f64 {
        let precision = self.shared_weight[other][other] + self.step_variance.recip();
        self.shared_weight[gap][other] / precision
    }

    fn support_from(&self, unexplained: f64, weight: f64) -> f64 {
        let fit = unexplained.powi(2) / (weight + self.step_variance.recip());
        let complexity = (self.step_variance * weight).ln_1p();
        (fit - complexity) / 2.0
    }
}

/// Estimates the standard deviation of a launch's logarithm, from the jumps between rounds.
fn launch_noise(probes: &[&Probe]) -> f64 {
    let jumps: Vec<f64> = probes
        .iter()
        .flat_map(|probe| [&probe.earlier_values, &probe.later_values])
        .flat_map(|values| values.windows(2))
        .map(|pair| (pair[1] / pair[0]).ln().abs())
        .collect();
    median(&jumps).unwrap_or_default() / MEDIAN_JUMP
}

/// The mean logarithm of `values`, with outliers drawn in.
fn level(values: &[f64], noise: f64) -> f64 {
    let centre = median(values).expect("a usable probe has values").ln();
    let reach = OUTLIER_DEVIATIONS * noise;
    let drawn_in = |value: &f64| value.ln().clamp(centre - reach, centre + reach);
    values.iter().map(drawn_in).sum::<f64>() / values.len() as f64
}
