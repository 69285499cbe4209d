//! Where the first step that is not yet settled may lie.

use itertools::Itertools;

use super::evidence::Evidence;
use super::probe::Probe;
use crate::experiment::plan::CommitPair;

/// Before any probe, the odds of one more step somewhere in the range.
const ODDS_OF_A_STEP: f64 = 0.5;

pub struct Belief {
    /// The stretches between neighbouring commits that have been measured, in order.
    gaps: Vec<CommitPair>,
    /// For each gap, the chance that it holds the first step, if there is one.
    chances: Vec<f64>,
    /// For each gap, the chance that it holds a step, first or not, if there is one.
    chances_of_any: Vec<f64>,
    /// The chance that there is one.
    pub chance_of_a_step: f64,
}

impl Belief {
    /// Weighs no step, each single step and each two steps, beside those in the `settled` gaps.
    ///
    /// With single steps alone, a commit between two would look half changed however often it was
    /// probed. `probes` must be usable, and one must span the whole range.
    pub fn new(probes: &[&Probe], settled: &[CommitPair], typical_step: f64) -> Self {
        let gaps: Vec<CommitPair> = probes
            .iter()
            .flat_map(|probe| [probe.pair.earlier, probe.pair.later])
            .sorted_unstable()
            .dedup()
            .tuple_windows()
            .map(|(earlier, later)| CommitPair { earlier, later })
            .collect();
        let mut evidence = Evidence::new(probes, &gaps, typical_step);
        let (known, open): (Vec<usize>, Vec<usize>) =
            (0..gaps.len()).partition(|&gap| settled.contains(&gaps[gap]));
        for gap in known {
            evidence.allow_for(gap);
        }

        // Odds are against no further step, and are kept as logarithms, since they can be huge.
        let commits = gaps[gaps.len() - 1].later as f64;
        let prior = |gap: usize| (ODDS_OF_A_STEP * width(gaps[gap]) / commits).ln();
        let mut odds_as_first = vec![f64::NEG_INFINITY; gaps.len()];
        let mut odds_as_any = odds_as_first.clone();
        for (place, &first) in open.iter().enumerate() {
            let alone = prior(first) + evidence.support(first);
            odds_as_first[first] = alone;
            for &second in &open[place + 1..] {
                let both = alone + prior(second) + evidence.support_beside(second, first);
                odds_as_first[first] = add_logarithms(odds_as_first[first], both);
                odds_as_any[second] = add_logarithms(odds_as_any[second], both);
            }
            odds_as_any[first] = add_logarithms(odds_as_any[first], odds_as_first[first]);
        }
        let odds_of_a_step = open
            .iter()
            .map(|&gap| odds_as_first[gap])
            .reduce(add_logarithms);
        let Some(odds_of_a_step) = odds_of_a_step else {
            return Self {
                chances: vec![0.0; gaps.len()],
                chances_of_any: vec![0.0; gaps.len()],
                gaps,
                chance_of_a_step: 0.0,
            };
        };
        let chance = |odds: &f64| (odds - odds_of_a_step).exp();
        Self {
            chances: odds_as_first.iter().map(chance).collect(),
            chances_of_any: odds_as_any.iter().map(chance).collect(),
            gaps,
            chance_of_a_step: (1.0 + (-odds_of_a_step).exp()).recip(),
        }
    }

    /// The gaps that hold a step with at least this chance, in order.
    ///
    /// Whether it is the first does not matter: a small step before it could never be ruled out.
    pub fn gaps_as_likely_as(&self, least_chance: f64) -> impl Iterator<Item = CommitPair> {
        let gaps = self.gaps.iter().zip(&self.chances_of_any);
        gaps.filter_map(move |(&gap, &chance)| (chance >= least_chance).then_some(gap))
    }

    /// For each commit of the range, the chance that the first step is at it or before it.
    pub fn chances_up_to(&self) -> Vec<f64> {
        let mut chances_up_to = vec![0.0];
        let mut total = 0.0;
        for (&gap, chance) in self.gaps.iter().zip(&self.chances) {
            for _ in gap.earlier..gap.later {
                total += chance / width(gap);
                chances_up_to.push(total);
            }
        }
        chances_up_to
    }
}

fn width(gap: CommitPair) -> f64 {
    (gap.later - gap.earlier) as f64
}

/// The logarithm of the sum of two numbers, from their logarithms.
fn add_logarithms(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
