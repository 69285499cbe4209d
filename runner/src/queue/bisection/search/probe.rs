//! What a bisection measures.

use crate::experiment::plan::{CommitPair, ProbePurpose};

/// Interleaved launches of two commits.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub purpose: ProbePurpose,
    pub pair: CommitPair,
    /// The launches that were made, failed ones included.
    pub launches: u32,
    /// The values of each commit's launches that passed, in the order of their rounds.
    pub earlier_values: Vec<f64>,
    pub later_values: Vec<f64>,
}

impl Probe {
    /// The commits that gave nothing to compare: they did not build, always failed, or gave a
    /// value that has no ratio.
    pub fn unusable_commits(&self) -> impl Iterator<Item = usize> {
        let sides = [
            (self.pair.earlier, &self.earlier_values),
            (self.pair.later, &self.later_values),
        ];
        let is_unusable =
            |values: &[f64]| values.is_empty() || values.iter().any(|&value| value <= 0.0);
        sides
            .into_iter()
            .filter_map(move |(commit, values)| is_unusable(values).then_some(commit))
    }
}
