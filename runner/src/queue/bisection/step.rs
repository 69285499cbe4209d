//! From a bisection's results to what it knows, and what it does next.

use std::collections::{BTreeMap, HashSet};

use super::search::{self, Decision, Ending, Probe, Search};
use super::sides::Sides;
use crate::build::git::short_hash;
use crate::experiment::plan::{
    Bisection, BisectionEnding, BisectionProbe, Culprit, Followed, PassedOver, ProbePurpose,
    RangeCommit,
};
use crate::report::Results;
use crate::stats::ratio;

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Launch the last of its probes, which is new.
    Probe(Bisection),
    End(Bisection),
}

/// What the probes so far have measured of the metric that is followed.
#[derive(Default)]
struct Reading {
    /// Those that the search may go by.
    probes: Vec<Probe>,
    survey_launches: u32,
    flaws_by_place: BTreeMap<usize, String>,
    /// Why it cannot go on.
    failure: Option<String>,
}

/// Takes in the probes of `stored`, which must all have ended.
pub fn next_step(results: &Results, stored: &Bisection) -> Step {
    let sides = Sides::new(results, stored);
    let followed = stored.followed.clone().unwrap_or_else(|| sides.choose());
    let mut bisection = stored.clone();
    let reading = read_probes(&sides, &followed, &mut bisection);
    let search = Search {
        last_commit: stored.whole_range().later,
        rounds: results.outline.launches.min,
        most_launches: stored.max_launches.saturating_sub(reading.survey_launches),
        probes: &reading.probes,
    };

    let conclusion = search.conclusion();
    let describe = |culprit| describe_culprit(culprit, &stored.commits);
    let pass_over = |&place: &usize| PassedOver {
        place,
        reason: reading.flaws_by_place[&place].clone(),
    };
    bisection.followed = Some(followed);
    bisection.ends = conclusion.ends;
    bisection.culprits = conclusion.culprits.iter().map(describe).collect();
    bisection.suspected = conclusion.suspected;
    bisection.passed_over = conclusion.unusable.iter().map(pass_over).collect();
    bisection.failure.clone_from(&reading.failure);

    bisection.ending = Some(match search.decide() {
        _ if reading.failure.is_some() => BisectionEnding::Failed,
        Decision::Probe {
            purpose,
            pair,
            rounds,
        } => {
            bisection.probes.push(BisectionProbe {
                purpose,
                pair,
                rounds,
                ratio: None,
            });
            return Step::Probe(bisection);
        }
        Decision::End(Ending::Complete) => BisectionEnding::Complete,
        Decision::End(Ending::EndsAlike) => BisectionEnding::EndsAlike,
        Decision::End(Ending::OutOfLaunches) => BisectionEnding::OutOfLaunches,
        Decision::End(Ending::UnusableEnd(_)) => BisectionEnding::Failed,
    });
    Step::End(bisection)
}

/// Reads the probes, and gives each in `bisection` its ratio.
///
/// A commit that gave values before and gives none now is not at fault: the machine is, or a cap on
/// node-hours. Passing over it would go on to condemn every other commit, so the bisection fails.
fn read_probes(sides: &Sides, followed: &Followed, bisection: &mut Bisection) -> Reading {
    let mut reading = Reading::default();
    let last_place = bisection.whole_range().later;
    let mut needed = HashSet::from([0, last_place]);
    for (index, probe) in bisection.probes.iter_mut().enumerate() {
        let places = [probe.pair.earlier, probe.pair.later];
        let [earlier, later] = places.map(|place| sides.side(followed, index, place));
        probe.ratio = ratio(&earlier.values, &later.values);
        for (place, flaw) in places.into_iter().zip([earlier.flaw, later.flaw]) {
            let Some(flaw) = flaw else {
                needed.insert(place);
                continue;
            };
            if needed.contains(&place) {
                let hash = short_hash(&bisection.commits[place].commit);
                let commit = match (index, place) {
                    (0, 0) => format!("the good end, {hash},"),
                    (0, _) => format!("the bad end, {hash},"),
                    _ => format!("{hash}, which ran before, now"),
                };
                reading.failure = Some(format!("{commit} gave nothing to compare: {flaw}"));
                return reading;
            }
            reading.flaws_by_place.insert(place, flaw);
        }

        // The survey chose what differs most, so it would overstate the difference.
        if probe.purpose == ProbePurpose::Survey {
            let planned = 0..bisection.planned.len();
            reading.survey_launches = planned.map(|each| sides.launches(each, index)).sum();
        } else {
            reading.probes.push(Probe {
                purpose: probe.purpose,
                pair: probe.pair,
                launches: sides.launches(followed.planned, index),
                earlier_values: earlier.values,
                later_values: later.values,
            });
        }
    }
    reading
}

fn describe_culprit(culprit: &search::Culprit, commits: &[RangeCommit]) -> Culprit {
    let pair = culprit.pair;
    let candidates = &commits[pair.earlier + 1..=pair.later];
    let only = candidates.first().filter(|_| candidates.len() == 1);
    let [earlier, later] = [pair.earlier, pair.later].map(|place| &commits[place].commit);
    Culprit {
        commit: only.map(|only| only.commit.clone()),
        subject: only.map(|only| only.subject.clone()),
        ratio: culprit.ratio.value,
        low: culprit.ratio.low,
        high: culprit.ratio.high,
        range: format!("{earlier}..{later}"),
        pair,
        candidates: candidates.into(),
    }
}
