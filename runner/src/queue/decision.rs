//! What to launch next: the one decision that is taken whenever queued launches have all ended.
//!
//! It depends on nothing but how far an [`Inquiry`] has come, so it can be taken again after a restart. A
//! strategy is a function from that to a [`Next`], which [`decide`] chooses. It may name points
//! that have not been launched yet, or go back to some that have.

use std::collections::{HashMap, HashSet};

use super::bisection::{Step, next_step};
use super::search::{SearchStep, next_search_step};
use super::trial::TrialValues;
use crate::base::state::State;
use crate::experiment::plan::{Bisection, Outline, Trial};
use crate::report::{MeasuredPoint, Results, contests};
use crate::stats::{launches_for_gate, summarize};

/// An adaptive point's launches grow by at most one part in this many at a time.
const GROWTH_DIVISOR: u32 = 4;

/// The most launches of a point in one re-run that confirms an alert.
const MOST_CONFIRMING_ROUNDS: u32 = 10;

#[derive(Debug, PartialEq)]
pub enum Next<'a> {
    /// Launch each of the points with these keys once a round, in a shuffled order.
    Rounds {
        points: Vec<&'a str>,
        count: u32,
    },
    /// Store what a bisection has found, and launch its next probe or end it.
    Bisect(Box<Step>),
    /// Store what a search for the best has decided, and launch its next rounds.
    Search(Box<SearchStep>),
    End,
}

/// What is being found out, and how far that has come.
pub enum Inquiry<'a> {
    /// An experiment is measuring its own points.
    Experiment(&'a [MeasuredPoint]),
    /// An experiment's points are run again, to confirm an alert that they raised.
    Confirmation {
        /// The keys of the points whose change is neither confirmed nor dismissed.
        unsettled: Vec<&'a str>,
        reruns_left: usize,
    },
    /// A bisection's probes have given these results.
    Bisection(&'a Bisection, &'a Results),
    /// The old and the new build of an alert are run interleaved, to tell code from machine.
    Blame {
        trial: &'a Trial,
        values: TrialValues,
        /// The keys of the two builds' points, unless a launch of theirs has failed.
        sides: Vec<&'a str>,
    },
}

impl<'a> Inquiry<'a> {
    /// What an experiment with these results is finding out.
    pub fn of(results: &'a Results) -> Self {
        let points = &results.points;
        match (&results.outline.bisection, &results.outline.trial) {
            (Some(bisection), _) => Self::Bisection(bisection, results),
            (None, Some(trial)) => Self::Blame {
                trial,
                values: TrialValues::of(trial, points),
                sides: (points
                    .iter()
                    .filter(|measured| measured.state == State::Passed))
                .map(|measured| &measured.point)
                .filter(|point| point.params == trial.params)
                .map(|point| point.key.as_str())
                .collect(),
            },
            (None, None) => Self::Experiment(points),
        }
    }
}

/// Decides how the work on the experiment with this outline goes on.
pub fn decide<'a>(outline: &Outline, inquiry: Inquiry<'a>) -> Next<'a> {
    match inquiry {
        Inquiry::Experiment(points) => {
            let search = outline.search.as_deref();
            let step = search.and_then(|search| next_search_step(outline, search, points));
            match (step, outline.launches.precision) {
                (Some(step), _) => Next::Search(Box::new(step)),
                (None, Some(precision)) => narrow_intervals(outline, points, precision),
                (None, None) => Next::End,
            }
        }
        Inquiry::Confirmation {
            unsettled,
            reruns_left,
        } => confirm(outline, unsettled, reruns_left),
        Inquiry::Blame {
            trial,
            values,
            sides,
        } => match values.rounds_wanted(trial.before, trial.after) {
            Some(count) if sides.len() == 2 => Next::Rounds {
                points: sides,
                count,
            },
            _ => Next::End,
        },
        Inquiry::Bisection(bisection, results) => {
            Next::Bisect(Box::new(next_step(results, bisection)))
        }
    }
}

/// Repeats the unsettled points briefly. Once the re-runs are used up, the later observations of
/// their series must settle them.
fn confirm<'a>(outline: &Outline, unsettled: Vec<&'a str>, reruns_left: usize) -> Next<'a> {
    if unsettled.is_empty() || reruns_left == 0 {
        return Next::End;
    }
    Next::Rounds {
        points: unsettled,
        count: outline.launches.min.min(MOST_CONFIRMING_ROUNDS),
    }
}

/// Adds rounds until each interval that matters is within `precision`, or the launches are used up.
///
/// It looks at the widths of intervals alone, since stopping on significance would raise false
/// alarms. Points that are set against each other go on together, so that they stay interleaved.
fn narrow_intervals<'a>(
    outline: &Outline,
    points: &'a [MeasuredPoint],
    precision: f64,
) -> Next<'a> {
    let most_launches = outline.launches.max;
    let can_go_on =
        |point: &&MeasuredPoint| point.state == State::Passed && point.samples() < most_launches;
    let open: Vec<&MeasuredPoint> = points.iter().filter(can_go_on).collect();
    let least_launches = launches_for_rows(outline, points);
    let imprecise = open
        .iter()
        .filter(|point| point.samples() < least_launches || !is_precise(outline, point, precision))
        .map(|point| point.point.key.as_str());
    let wanted = with_all_linked(imprecise.collect(), &open, &rivals(outline, points));

    let chosen = open
        .into_iter()
        .filter(|point| wanted.contains(point.point.key.as_str()));
    let rounds_for = |point: &MeasuredPoint| {
        let growth = point.samples().div_ceil(GROWTH_DIVISOR).max(1);
        growth.min(most_launches - point.samples())
    };
    match chosen.clone().map(rounds_for).min() {
        Some(count) => Next::Rounds {
            points: chosen.map(|point| point.point.key.as_str()).collect(),
            count,
        },
        None => Next::End,
    }
}

/// Pairs the key of each finalist of a search with that of the next one in its contest.
fn rivals<'a>(outline: &Outline, points: &'a [MeasuredPoint]) -> Vec<(&'a str, &'a str)> {
    let mut pairs = Vec::new();
    for contest in contests(outline, points) {
        let finalists = contest.members.into_iter();
        let finalists = finalists.filter(|member| member.state == State::Passed);
        let keys: Vec<&str> = finalists.map(|it| it.point.key.as_str()).collect();
        pairs.extend(keys.windows(2).map(|pair| (pair[0], pair[1])));
    }
    pairs
}

/// The launches that a gate needs now that the rows are known. Without rows, planning has seen to it.
fn launches_for_rows(outline: &Outline, points: &[MeasuredPoint]) -> u32 {
    let points = points.iter().map(|measured| &measured.point);
    let has_rows = points.clone().any(|point| point.row_of.is_some());
    match &outline.compare {
        Some(rules) if has_rows && rules.fail_if_slower.is_some() => {
            launches_for_gate(match rules.against {
                Some(_) => points.count(),
                None => points.map(|point| point.baselines().count()).sum(),
            })
        }
        _ => 0,
    }
}

/// Whether a point's primary metric, and each that the experiment compares or requires, is
/// known well enough.
fn is_precise(outline: &Outline, point: &MeasuredPoint, precision: f64) -> bool {
    outline
        .judged_metrics()
        .chain([&point.primary_metric])
        .filter_map(|name| point.metrics.get(name))
        .filter_map(|metric| summarize(&metric.values))
        .all(|summary| summary.is_within(precision))
}

/// Adds to `keys` every point that baselines, scaling bases, shared launches and `rivals` link them
/// with, in any number of steps and either direction. Only links between two of `points` count.
fn with_all_linked<'a>(
    keys: Vec<&'a str>,
    points: &[&'a MeasuredPoint],
    rivals: &[(&'a str, &'a str)],
) -> HashSet<&'a str> {
    let mut neighbours: HashMap<&str, Vec<&str>> = points
        .iter()
        .map(|measured| (measured.point.key.as_str(), Vec::new()))
        .collect();
    let mut first_rows = HashMap::new();
    for measured in points {
        let point = &measured.point;
        let table = point.row_of.as_ref();
        let first_row = table.map(|table| *first_rows.entry(table).or_insert(&point.key));
        for reference in point
            .baselines()
            .chain(point.scaling_bases())
            .chain(first_row)
        {
            if let Some(of_reference) = neighbours.get_mut(reference.as_str()) {
                of_reference.push(&point.key);
                neighbours.entry(&point.key).or_default().push(reference);
            }
        }
    }
    for &(one, other) in rivals {
        if neighbours.contains_key(one) && neighbours.contains_key(other) {
            neighbours.entry(one).or_default().push(other);
            neighbours.entry(other).or_default().push(one);
        }
    }
    let mut reached = HashSet::new();
    let mut pending = keys;
    while let Some(key) = pending.pop() {
        if reached.insert(key) {
            pending.extend(&neighbours[key]);
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::plan::{Compare, Launches, Point};

    const STEADY: &[f64] = &[1.0, 1.01, 1.02, 1.0, 0.99, 1.0];
    const NOISY: &[f64] = &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];

    fn adaptive() -> Outline {
        Outline {
            launches: Launches {
                min: 6,
                max: 9,
                precision: Some(0.05),
            },
            ..Outline::default()
        }
    }

    fn measured(key: &str, times: &[f64], baseline: Option<&str>) -> MeasuredPoint {
        let point = Point {
            key: key.into(),
            baseline: baseline.map(Into::into),
            ..Point::default()
        };
        MeasuredPoint::made_up(point, State::Passed, times)
    }

    fn rounds<'a>(count: u32, points: &[&'a str]) -> Next<'a> {
        let points = points.into();
        Next::Rounds { points, count }
    }

    #[test]
    fn a_noisy_point_goes_on_to_its_maximum() {
        for (launches, next) in [
            (6, rounds(2, &["a"])),
            (8, rounds(1, &["a"])),
            (9, Next::End),
        ] {
            let points = [measured("a", &NOISY[..launches], None)];
            assert_eq!(decide(&adaptive(), Inquiry::Experiment(&points)), next);
            assert_eq!(
                decide(&Outline::default(), Inquiry::Experiment(&points)),
                Next::End
            );
        }
        let points = [measured("a", STEADY, None)];
        assert_eq!(decide(&adaptive(), Inquiry::Experiment(&points)), Next::End);
    }

    #[test]
    fn a_baseline_and_all_its_candidates_go_on_together() {
        for noisy in ["base", "a"] {
            let times = |key| if key == noisy { &NOISY[..6] } else { STEADY };
            let points = [
                measured("base", times("base"), None),
                measured("a", times("a"), Some("base")),
                measured("b", STEADY, Some("base")),
                measured("apart", STEADY, None),
            ];
            assert_eq!(
                decide(&adaptive(), Inquiry::Experiment(&points)),
                rounds(2, &["base", "a", "b"])
            );
        }
    }

    #[test]
    fn a_scaling_curve_goes_on_together_without_its_failed_points() {
        let mut points = [
            measured("one", &NOISY[..6], None),
            measured("two", STEADY, None),
            measured("four", &NOISY[..5], None),
        ];
        for measured in &mut points {
            measured.point.scaling_base = Some("one".into());
        }
        points[2].state = State::Failed;
        assert_eq!(
            decide(&adaptive(), Inquiry::Experiment(&points)),
            rounds(2, &["one", "two"])
        );
    }

    #[test]
    fn a_metric_counts_once_it_is_compared() {
        let mut points = [measured("a", STEADY, None)];
        let noisy = measured("io", &NOISY[..6], None).metrics["time"].clone();
        points[0].metrics.insert("io".into(), noisy);
        let mut outline = adaptive();
        assert_eq!(decide(&outline, Inquiry::Experiment(&points)), Next::End);
        outline.compare = Some(Compare {
            metrics: vec!["io".into()],
            ..Compare::default()
        });
        assert_eq!(
            decide(&outline, Inquiry::Experiment(&points)),
            rounds(2, &["a"])
        );
    }

    #[test]
    fn a_confirmation_is_brief_and_ends_when_it_is_settled_or_used_up() {
        let mut outline = adaptive();
        let next = |outline: &Outline, unsettled: &[&'static str], reruns_left| {
            let unsettled = unsettled.into();
            decide(
                outline,
                Inquiry::Confirmation {
                    unsettled,
                    reruns_left,
                },
            )
        };
        assert_eq!(next(&outline, &["a"], 1), rounds(6, &["a"]));
        assert_eq!(next(&outline, &["a"], 0), Next::End);
        assert_eq!(next(&outline, &[], 1), Next::End);
        outline.launches.min = 30;
        assert_eq!(next(&outline, &["a", "b"], 1), rounds(10, &["a", "b"]));
    }
}
