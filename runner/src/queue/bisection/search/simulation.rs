//! Drives the real decisions over made-up ranges. `CASES` and `SEED` choose how many, and which.

use itertools::Itertools;

use super::next::Conclusion;
use super::*;
use crate::stats::draws::Draws;
use crate::stats::median;

const COMMITS: usize = 64;
const NOISE: f64 = 0.03;
const ROUNDS: u32 = 10;

/// The machine becomes this much slower over the launches that a search is expected to take.
const DRIFT: f64 = 0.05;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[derive(Default)]
struct Range {
    /// Each commit that makes a step, with its factor.
    steps: Vec<(usize, f64)>,
    broken: Vec<usize>,
    /// The share of launches that take half as long again.
    stray_share: f64,
    drift_launches: f64,
}

struct Run {
    conclusion: Conclusion,
    ending: Ending,
    launches: u32,
}

impl Run {
    fn commits(&self) -> Vec<usize> {
        let culprits = self.conclusion.culprits.iter();
        culprits.map(|culprit| culprit.pair.later).collect()
    }
}

fn bisect(range: &Range, most_launches: u32, random: &mut Draws) -> Run {
    let mut probes = Vec::new();
    let mut launches = 0;
    loop {
        let search = Search {
            last_commit: COMMITS,
            rounds: ROUNDS,
            most_launches,
            probes: &probes,
        };
        let (purpose, pair, rounds) = match search.decide() {
            Decision::Probe {
                purpose,
                pair,
                rounds,
            } => (purpose, pair, rounds),
            Decision::End(ending) => {
                return Run {
                    conclusion: search.conclusion(),
                    ending,
                    launches,
                };
            }
        };
        let mut values = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            let first = usize::from(random.chance(0.5));
            for side in [first, 1 - first] {
                launches += 1;
                let commit = [pair.earlier, pair.later][side];
                values[side].extend(launch(range, commit, launches, random));
            }
        }
        let [earlier_values, later_values] = values;
        probes.push(Probe {
            purpose,
            pair,
            launches: 2 * rounds,
            earlier_values,
            later_values,
        });
    }
}

fn launch(range: &Range, commit: usize, launches: u32, random: &mut Draws) -> Option<f64> {
    let steps = range.steps.iter().filter(|step| step.0 <= commit);
    let code: f64 = steps.map(|step| step.1).product();
    let machine = 1.0 + DRIFT * f64::from(launches) / range.drift_launches;
    let stray = if random.chance(range.stray_share) {
        1.5
    } else {
        1.0
    };
    (!range.broken.contains(&commit))
        .then_some(code * machine * stray * (NOISE * random.normal()).exp())
}

struct Rates {
    exact: f64,
    wrong: f64,
    median_launches: f64,
}

/// Bisects ranges that have steps of these factors, at random commits.
fn rates(name: &str, factors: &[f64], stray_share: f64, drift_launches: f64) -> Rates {
    // A search for several steps takes far longer to simulate.
    let cases = setting("CASES", if factors.len() > 1 { 30 } else { 80 });
    let mut random = Draws::seeded(setting("SEED", 1));
    let mut exact = 0;
    let mut wrong = 0;
    let mut launches = Vec::new();
    for _ in 0..cases {
        let commits = std::iter::repeat_with(|| 1 + random.between(0.0, COMMITS as f64) as usize);
        let mut commits: Vec<usize> = commits.unique().take(factors.len()).collect();
        let steps = commits
            .iter()
            .copied()
            .zip(factors.iter().copied())
            .collect();
        commits.sort_unstable();
        let range = Range {
            steps,
            stray_share,
            drift_launches,
            ..Range::default()
        };
        let run = bisect(&range, 1000, &mut random);
        exact += u32::from(run.commits() == commits);
        wrong += u32::from(run.commits().iter().any(|commit| !commits.contains(commit)));
        launches.push(f64::from(run.launches));
    }
    let rates = Rates {
        exact: f64::from(exact) / cases as f64,
        wrong: f64::from(wrong) / cases as f64,
        median_launches: median(&launches).unwrap(),
    };
    println!(
        "{name}: exact in {:.1}%, a wrong commit in {:.1}%, a median of {} launches",
        100.0 * rates.exact,
        100.0 * rates.wrong,
        rates.median_launches
    );
    rates
}

#[test]
fn a_step_of_ten_percent_is_found() {
    let rates = rates("10%", &[1.1], 0.0, 100.0);
    assert!(rates.exact >= 0.95 && rates.median_launches <= 150.0);
}

#[test]
fn a_step_of_five_percent_is_found_with_more_launches() {
    let rates = rates("5%", &[1.05], 0.0, 200.0);
    assert!(rates.exact >= 0.85 && rates.wrong <= 0.05 && rates.median_launches <= 400.0);
}

#[test]
fn without_a_step_no_commit_is_named() {
    assert!(rates("no step", &[], 0.0, 60.0).wrong <= 0.02);
}

#[test]
fn several_steps_are_all_found() {
    assert!(rates("10% and 10%", &[1.1, 1.1], 0.0, 200.0).exact >= 0.9);
    assert!(rates("30% and a gain of 10%", &[1.3, 0.9], 0.0, 200.0).exact >= 0.9);
    assert!(rates("10% and 5%", &[1.1, 1.05], 0.0, 200.0).exact >= 0.9);
    assert!(rates("three of 15%", &[1.15; 3], 0.0, 200.0).exact >= 0.9);
}

#[test]
fn stray_launches_do_not_mislead() {
    assert!(rates("10%, with one stray launch in 20", &[1.1], 0.05, 100.0).exact >= 0.9);
}

fn bisect_with_step_at_40(broken: Vec<usize>, most_launches: u32) -> Run {
    let range = Range {
        steps: vec![(40, 1.3)],
        broken,
        drift_launches: 100.0,
        ..Range::default()
    };
    bisect(&range, most_launches, &mut Draws::seeded(1))
}

#[test]
fn broken_commits_are_passed_over_or_hide_the_culprit() {
    let pairs = |broken| -> Vec<_> {
        let culprits = bisect_with_step_at_40(broken, 1000).conclusion.culprits;
        culprits
            .iter()
            .map(|culprit| (culprit.pair.earlier, culprit.pair.later))
            .collect()
    };
    assert_eq!(pairs((20..39).collect()), [(39, 40)]);
    assert_eq!(pairs((38..43).collect()), [(37, 43)]);
    assert_eq!(
        bisect_with_step_at_40(vec![COMMITS], 1000).ending,
        Ending::UnusableEnd(COMMITS)
    );
}

#[test]
fn at_the_cap_it_names_the_stretch_that_is_left() {
    let run = bisect_with_step_at_40(Vec::new(), 40);
    assert_eq!((run.ending, run.launches), (Ending::OutOfLaunches, 38));
    let stretch = run.conclusion.suspected.unwrap();
    assert!((16..40).contains(&stretch.earlier) && (40..56).contains(&stretch.later));
}
