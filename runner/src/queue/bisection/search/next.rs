//! Chooses a bisection's next probe, or concludes.

use std::collections::HashSet;

use itertools::{Itertools, chain};

use super::belief::Belief;
use super::probe::Probe;
use crate::experiment::plan::{CommitPair, ProbePurpose};
use crate::stats::{Estimate, SMALLEST_EFFECT, Verdict, ratio_test, verdict};

/// The fewest rounds in which one stray launch can be told from the others.
const NARROWING_ROUNDS: u32 = 3;

/// A comparison that shows neither a difference nor its absence is made up to this many times.
const MOST_LOOKS: usize = 3;

/// A step is confirmed once its gap is this likely.
const LIKELY: f64 = 0.95;

/// A further step that is less likely than this is not looked for. A small one can never be ruled
/// out, so a much lower figure would keep every search going until its cap.
const WORTH_A_SEARCH: f64 = 0.25;

/// Unless a further step is less likely than this, each stretch beside the culprits is probed once
/// from end to end, for this many rounds, before the search ends.
const RULED_OUT: f64 = 0.07;
const CHECKING_ROUNDS: u32 = 8;

/// A bisection, as far as it has come.
pub struct Search<'a> {
    /// The place of the bad end. It is at least 1.
    pub last_commit: usize,
    /// The rounds in which the ends are compared, and a suspect with its parent.
    pub rounds: u32,
    pub most_launches: u32,
    pub probes: &'a [Probe],
}

#[derive(Debug, PartialEq)]
pub enum Decision {
    Probe {
        purpose: ProbePurpose,
        pair: CommitPair,
        rounds: u32,
    },
    End(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The end at this place gave nothing to compare.
    UnusableEnd(usize),
    /// No difference between the ends was shown.
    EndsAlike,
    /// Nothing is left to look for. Without culprits, no single commit makes a step.
    Complete,
    OutOfLaunches,
}

/// A step that fresh rounds confirmed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Culprit {
    /// The commit and its parent, unless unusable commits between the two hide which one it was.
    pub pair: CommitPair,
    /// The later commit's value over the earlier one's.
    pub ratio: Estimate,
}

/// What is known so far.
#[derive(Debug, PartialEq)]
pub struct Conclusion {
    /// The bad end's value over the good end's.
    pub ends: Option<Estimate>,
    /// In the order of the commits.
    pub culprits: Vec<Culprit>,
    /// The stretch that holds the next step, while one is likely and not yet confirmed.
    pub suspected: Option<CommitPair>,
    pub unusable: Vec<usize>,
}

/// All the looks at one pair, taken together.
struct Comparison {
    ratio: Estimate,
    differs: bool,
    /// Whether another look is of no use, or not allowed.
    is_settled: bool,
}

impl Search<'_> {
    pub fn decide(&self) -> Decision {
        match self.decide_without_cap() {
            Decision::Probe { rounds, .. } if !self.can_afford(rounds) => {
                Decision::End(Ending::OutOfLaunches)
            }
            decision => decision,
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        let ends = self.compare(ProbePurpose::Ends, self.ends());
        let belief = ends
            .as_ref()
            .filter(|ends| ends.differs)
            .map(|ends| self.belief(ends));
        let culprit = |(pair, comparison): (CommitPair, Comparison)| {
            let ratio = comparison.ratio;
            comparison.differs.then_some(Culprit { pair, ratio })
        };
        Conclusion {
            ends: ends.map(|ends| ends.ratio),
            culprits: self.confirmations().filter_map(culprit).collect(),
            suspected: belief
                .filter(|belief| belief.chance_of_a_step > 0.5)
                .map(|belief| likely_stretch(&belief.chances_up_to())),
            unusable: self.unusable().into_iter().sorted().collect(),
        }
    }

    fn can_afford(&self, rounds: u32) -> bool {
        let spent: u32 = self.probes.iter().map(|probe| probe.launches).sum();
        spent + 2 * rounds <= self.most_launches
    }

    fn decide_without_cap(&self) -> Decision {
        let unusable = self.unusable();
        let mut ends = [0, self.last_commit].into_iter();
        if let Some(end) = ends.find(|end| unusable.contains(end)) {
            return Decision::End(Ending::UnusableEnd(end));
        }
        match self.compare(ProbePurpose::Ends, self.ends()) {
            Some(ends) if ends.differs => self.narrow(&self.belief(&ends), &unusable),
            Some(ends) if ends.is_settled => Decision::End(Ending::EndsAlike),
            _ => Decision::Probe {
                purpose: ProbePurpose::Ends,
                pair: self.ends(),
                rounds: self.rounds,
            },
        }
    }

    fn narrow(&self, belief: &Belief, unusable: &HashSet<usize>) -> Decision {
        if belief.chance_of_a_step < WORTH_A_SEARCH {
            let is_worth_a_check =
                belief.chance_of_a_step >= RULED_OUT && self.can_afford(CHECKING_ROUNDS);
            return match self.unchecked_stretch().filter(|_| is_worth_a_check) {
                Some(pair) => Decision::Probe {
                    purpose: ProbePurpose::Narrow,
                    pair,
                    rounds: CHECKING_ROUNDS,
                },
                None => Decision::End(Ending::Complete),
            };
        }
        let is_usable = |commit: &usize| !unusable.contains(commit);
        let is_whole = |gap: &CommitPair| !(gap.earlier + 1..gap.later).any(|it| is_usable(&it));
        if let Some(gap) = belief.gaps_as_likely_as(LIKELY).find(is_whole) {
            return Decision::Probe {
                purpose: ProbePurpose::Confirm,
                pair: gap,
                rounds: self.rounds,
            };
        }

        // The probe starts where the step is unlikely to have come yet, and spans it with even odds.
        let chances_up_to = belief.chances_up_to();
        let earlier = (0..=likely_stretch(&chances_up_to).earlier)
            .rfind(is_usable)
            .expect("the good end is usable");
        let unevenness = |&commit: &usize| (chances_up_to[commit] - 0.5).abs();
        let later = (earlier + 1..=self.last_commit)
            .filter(is_usable)
            .min_by(|a, b| unevenness(a).total_cmp(&unevenness(b)))
            .expect("the bad end is usable");
        Decision::Probe {
            purpose: ProbePurpose::Narrow,
            pair: CommitPair { earlier, later },
            rounds: NARROWING_ROUNDS,
        }
    }

    /// Finds a stretch beside the suspects that has not yet been probed from end to end.
    ///
    /// The ends and the culprits' sizes leave room for a smaller step that no narrowing probe spanned.
    fn unchecked_stretch(&self) -> Option<CommitPair> {
        let suspects = self.confirmations();
        let borders = suspects.flat_map(|(pair, _)| [pair.earlier, pair.later]);
        let is_checked = |stretch: &CommitPair| {
            let probes = self.probes.iter().filter(|probe| probe.pair == *stretch);
            probes.map(|probe| probe.launches).sum::<u32>() >= 2 * CHECKING_ROUNDS
        };
        chain!([0], borders, [self.last_commit])
            .tuples()
            .map(|(earlier, later)| CommitPair { earlier, later })
            .find(|stretch| stretch.earlier < stretch.later && !is_checked(stretch))
    }

    fn ends(&self) -> CommitPair {
        CommitPair {
            earlier: 0,
            later: self.last_commit,
        }
    }

    fn unusable(&self) -> HashSet<usize> {
        let probes = self.probes.iter();
        probes.flat_map(Probe::unusable_commits).collect()
    }

    /// The probes of commits that are still usable. One that fails later takes its probes with it.
    fn usable_probes(&self) -> Vec<&Probe> {
        let unusable = self.unusable();
        let is_usable = |probe: &&Probe| {
            !unusable.contains(&probe.pair.earlier) && !unusable.contains(&probe.pair.later)
        };
        self.probes.iter().filter(is_usable).collect()
    }

    fn belief(&self, ends: &Comparison) -> Belief {
        let settled: Vec<CommitPair> = self
            .confirmations()
            .filter_map(|(pair, comparison)| comparison.is_settled.then_some(pair))
            .collect();
        let typical_step = ends.ratio.value.ln().abs();
        Belief::new(&self.usable_probes(), &settled, typical_step)
    }

    /// Each pair that was suspected, in the order of the commits.
    fn confirmations(&self) -> impl Iterator<Item = (CommitPair, Comparison)> {
        self.probes
            .iter()
            .filter(|probe| probe.purpose == ProbePurpose::Confirm)
            .map(|probe| probe.pair)
            .sorted_by_key(|pair| (pair.earlier, pair.later))
            .dedup()
            .filter_map(|pair| Some((pair, self.compare(ProbePurpose::Confirm, pair)?)))
    }

    /// `None` before the first look.
    fn compare(&self, purpose: ProbePurpose, pair: CommitPair) -> Option<Comparison> {
        let mut looks = self.usable_probes();
        looks.retain(|probe| probe.purpose == purpose && probe.pair == pair);
        let pooled = |side: fn(&Probe) -> &[f64]| -> Vec<f64> {
            looks.iter().flat_map(|look| side(look)).copied().collect()
        };
        let test = ratio_test(
            &pooled(|probe| &probe.earlier_values),
            &pooled(|probe| &probe.later_values),
        )?;
        let verdict = verdict(test.ratio, test.p, SMALLEST_EFFECT);
        Some(Comparison {
            ratio: test.ratio,
            differs: matches!(verdict, Verdict::Faster | Verdict::Slower),
            is_settled: verdict != Verdict::Inconclusive || looks.len() >= MOST_LOOKS,
        })
    }
}

/// The stretch outside which the step is unlikely to lie.
fn likely_stretch(chances_up_to: &[f64]) -> CommitPair {
    let tail = (1.0 - LIKELY) / 4.0;
    CommitPair {
        earlier: chances_up_to.partition_point(|&chance| chance <= tail) - 1,
        later: chances_up_to.partition_point(|&chance| chance < 1.0 - tail),
    }
}
