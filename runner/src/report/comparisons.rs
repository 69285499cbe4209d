//! Tests pairs of points, metric by metric, and gives each comparison its verdict.

use std::collections::{BTreeMap, HashMap};
use std::slice;

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::explanation::explain;
use super::gate::Doubt;
use super::matching::Pair;
use super::results::MeasuredPoint;
use super::types::{Comparison, MetricReport, PointRef};
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::experiment::plan::Compare;
use crate::stats::{self, ALPHA, RatioTest, SMALLEST_EFFECT, Verdict};

/// How the baseline's series scatter from one experiment to the next, by point key and then metric.
pub type Noise = HashMap<String, HashMap<String, f64>>;

/// The comparisons of some pairs, and what is missing from them.
pub struct Compared {
    pub comparisons: Vec<Comparison>,
    pub doubts: Vec<Doubt>,
    /// Whether the scatter of a history was allowed for in any of them.
    pub used_history: bool,
}

/// Why the two sides of a metric cannot be tested against each other.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error("{0}")]
    CandidateUnmeasured(String),
    #[error("in the baseline, {0}")]
    BaselineUnmeasured(String),
    #[error("the candidate lacks this metric")]
    CandidateLacksMetric,
    #[error("the baseline lacks this metric")]
    BaselineLacksMetric,
    #[error("the unit changed from {baseline} to {candidate}")]
    UnitChanged { baseline: String, candidate: String },
    #[error("the two disagree on whether lower or higher is better")]
    DirectionChanged,
}

/// The test of one metric of one pair, before the correction for their number.
struct MetricTest {
    outcome: RatioTest,
    /// Whether `outcome` holds a real ratio, and not what stands in for it at zero or less.
    has_ratio: bool,
    /// Whether the baseline's history was allowed for.
    used_history: bool,
    /// Whether the difference would be significant but for that history.
    is_within_drift: bool,
    baseline_launches: u32,
    candidate_launches: u32,
}

/// One metric of one pair.
struct Entry<'a> {
    pair: Pair<'a>,
    metric: &'a str,
    /// The candidate's metric, or else the baseline's: where the unit and the direction come from.
    described: &'a MetricReport,
    test: Result<MetricTest, Obstacle>,
}

/// A test's p after the correction for all tests of its metric, and their number.
#[derive(Clone, Copy)]
struct Corrected {
    p: f64,
    tests: usize,
}

/// Compares each pair on the metrics of `rules`. The pairs' baselines are in `baseline_experiment`.
pub fn compare_pairs(
    baseline_experiment: ExperimentId,
    pairs: &[Pair],
    rules: &Compare,
    noise: &Noise,
) -> Compared {
    let entries = entries(pairs, &rules.metrics, noise);
    let corrections = correct(&entries);
    let comparisons = entries
        .iter()
        .zip(&corrections)
        .map(|(entry, &corrected)| comparison(baseline_experiment, entry, corrected, rules))
        .collect_vec();

    let mut doubts = incomparable_metrics(&entries);
    if !pairs.is_empty() {
        doubts.extend(unmeasured_metrics(&entries, rules));
    }
    if rules.fail_if_slower.is_some() {
        doubts.extend(too_few_launches(&entries, &corrections, &comparisons));
    }
    let mut tests = entries.iter().filter_map(|entry| entry.test.as_ref().ok());
    Compared {
        used_history: tests.any(|test| test.used_history),
        comparisons,
        doubts,
    }
}

/// Tests each of `metrics` that either point of a pair has, or with none the candidate's primary one.
///
/// A point is dropped for its few bad values, so no test of them would be fair.
fn entries<'a>(pairs: &[Pair<'a>], metrics: &'a [String], noise: &Noise) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for &pair in pairs {
        if [pair.baseline.state, pair.candidate.state].contains(&State::Dropped) {
            continue;
        }
        let names = match metrics {
            [] => slice::from_ref(&pair.candidate.primary_metric),
            listed => listed,
        };
        for metric in names.iter().unique() {
            let candidate_metric = pair.candidate.metrics.get(metric);
            if let Some(described) = candidate_metric.or(pair.baseline.metrics.get(metric)) {
                entries.push(Entry {
                    pair,
                    metric,
                    described,
                    test: test_metric(pair, metric, noise),
                });
            }
        }
    }
    entries
}

fn test_metric(pair: Pair, metric: &str, noise: &Noise) -> Result<MetricTest, Obstacle> {
    if let Some(reason) = why_unmeasured(pair.candidate, metric) {
        return Err(Obstacle::CandidateUnmeasured(reason));
    }
    if let Some(reason) = why_unmeasured(pair.baseline, metric) {
        return Err(Obstacle::BaselineUnmeasured(reason));
    }
    let candidate = pair.candidate.metrics.get(metric);
    let candidate = candidate.ok_or(Obstacle::CandidateLacksMetric)?;
    let baseline = pair.baseline.metrics.get(metric);
    let baseline = baseline.ok_or(Obstacle::BaselineLacksMetric)?;
    if baseline.unit != candidate.unit {
        return Err(Obstacle::UnitChanged {
            baseline: baseline.unit.clone(),
            candidate: candidate.unit.clone(),
        });
    }
    if baseline.better != candidate.better {
        return Err(Obstacle::DirectionChanged);
    }

    let ratio_test = stats::ratio_test(&baseline.values, &candidate.values);
    let launches_alone =
        ratio_test.unwrap_or_else(|| stats::shift_test(&baseline.values, &candidate.values));
    let drift = noise
        .get(&pair.baseline.point.key)
        .and_then(|by_metric| by_metric.get(metric));
    let outcome = drift.map_or(launches_alone, |&drift| launches_alone.with_drift(drift));
    Ok(MetricTest {
        outcome,
        has_ratio: ratio_test.is_some(),
        used_history: drift.is_some(),
        is_within_drift: launches_alone.p <= ALPHA && outcome.p > ALPHA,
        baseline_launches: baseline.values.len() as u32,
        candidate_launches: candidate.values.len() as u32,
    })
}

/// Why a point has no median of `metric`, unless it has one or simply does not measure it.
fn why_unmeasured(point: &MeasuredPoint, metric: &str) -> Option<String> {
    // A point that has measured nothing lists only its primary metric, which has the reason.
    let report = point.metrics.get(metric).or(point.primary())?;
    report.reason.clone().filter(|_| report.median.is_none())
}

/// Corrects the p of each entry that was tested, for all tests of the same metric.
fn correct(entries: &[Entry]) -> Vec<Option<Corrected>> {
    let mut by_metric = BTreeMap::<&str, Vec<(usize, f64)>>::new();
    for (index, entry) in entries.iter().enumerate() {
        if let Ok(test) = &entry.test {
            let tests = by_metric.entry(entry.metric).or_default();
            tests.push((index, test.outcome.p));
        }
    }
    let mut corrections = vec![None; entries.len()];
    for tests in by_metric.into_values() {
        let (indices, raw_ps): (Vec<usize>, Vec<f64>) = tests.into_iter().unzip();
        for (index, p) in indices.into_iter().zip(stats::benjamini_hochberg(&raw_ps)) {
            corrections[index] = Some(Corrected {
                p,
                tests: raw_ps.len(),
            });
        }
    }
    corrections
}

fn comparison(
    baseline_experiment: ExperimentId,
    entry: &Entry,
    corrected: Option<Corrected>,
    rules: &Compare,
) -> Comparison {
    let Pair {
        baseline,
        candidate,
    } = entry.pair;
    let baseline_metric = baseline.metrics.get(entry.metric);
    let candidate_metric = candidate.metrics.get(entry.metric);
    let untested = Comparison {
        point: candidate.point.key.clone(),
        label: candidate.label.clone(),
        baseline: PointRef {
            experiment: baseline_experiment,
            key: baseline.point.key.clone(),
        },
        metric: entry.metric.into(),
        unit: entry.described.unit.clone(),
        baseline_unit: baseline_metric.unwrap_or(entry.described).unit.clone(),
        better: entry.described.better,
        median: candidate_metric.and_then(|metric| metric.median),
        baseline_median: baseline_metric.and_then(|metric| metric.median),
        ratio: None,
        low: None,
        high: None,
        verdict: Verdict::Inconclusive,
        p: None,
        trips_gate: false,
        launches_needed: None,
        reason: entry.test.as_ref().err().map(Obstacle::to_string),
        explanation: None,
    };
    let mut comparison = match (&entry.test, corrected) {
        (Ok(test), Some(corrected)) => with_verdict(untested, test, corrected, rules),
        _ => untested,
    };
    if let (Verdict::Slower | Verdict::Faster, Some(slowdown)) =
        (comparison.verdict, comparison.slowdown())
    {
        comparison.explanation = explain(baseline, candidate, entry.metric, slowdown).map(Box::new);
    }
    comparison
}

fn with_verdict(
    untested: Comparison,
    test: &MetricTest,
    corrected: Corrected,
    rules: &Compare,
) -> Comparison {
    let margin = rules.fail_if_slower.unwrap_or(SMALLEST_EFFECT);
    let slowdown = stats::slowdown(test.outcome.ratio, untested.better);
    let verdict = stats::verdict(slowdown, corrected.p, margin);
    let is_past_threshold = rules
        .fail_if_slower
        .is_some_and(|threshold| slowdown.value > 1.0 + threshold);
    let ratio = test.has_ratio.then_some(test.outcome.ratio);
    let reason = if test.is_within_drift {
        Some("this series varies as much from run to run: compare variants in one experiment")
    } else if ratio.is_none() {
        Some("values of zero or less give no ratio")
    } else {
        None
    };
    let launches_needed = if verdict == Verdict::Inconclusive && reason.is_none() {
        let launches = test.baseline_launches.min(test.candidate_launches);
        stats::launches_to_decide(
            test.outcome.ratio,
            launches as usize,
            margin,
            corrected.tests,
        )
    } else {
        None
    };
    Comparison {
        ratio: ratio.map(|ratio| ratio.value),
        low: ratio.and_then(|ratio| ratio.low),
        high: ratio.and_then(|ratio| ratio.high),
        verdict,
        p: Some(corrected.p),
        trips_gate: verdict == Verdict::Slower && is_past_threshold,
        launches_needed,
        reason: reason.map(String::from),
        ..untested
    }
}

/// For each metric, the first pair that could not be tested although both its points passed.
///
/// A point that has not passed is a doubt about its whole side, which is raised there.
fn incomparable_metrics(entries: &[Entry]) -> Vec<Doubt> {
    let both_passed = |entry: &&Entry| {
        entry.pair.baseline.state == State::Passed && entry.pair.candidate.state == State::Passed
    };
    entries
        .iter()
        .filter(both_passed)
        .filter_map(|entry| Some((entry, entry.test.as_ref().err()?)))
        .unique_by(|(entry, _)| entry.metric)
        .map(|(entry, obstacle)| Doubt::NotComparable {
            metric: entry.metric.into(),
            label: entry.pair.candidate.label.clone(),
            reason: obstacle.to_string(),
        })
        .collect()
}

/// The listed metrics that no pair has on either side.
fn unmeasured_metrics(entries: &[Entry], rules: &Compare) -> Vec<Doubt> {
    let compared = entries.iter().map(|entry| entry.metric).unique();
    rules
        .unanswered_metrics(&compared.collect_vec())
        .into_iter()
        .map(|metric| Doubt::MetricUnmeasured {
            metric: metric.clone(),
        })
        .collect()
}

/// Looks for a comparison in which no slowdown, however large, could have been significant alone.
fn too_few_launches(
    entries: &[Entry],
    corrections: &[Option<Corrected>],
    comparisons: &[Comparison],
) -> Option<Doubt> {
    itertools::izip!(entries, corrections, comparisons).find_map(
        |(entry, corrected, comparison)| {
            let test = entry.test.as_ref().ok()?;
            let tests = corrected.as_ref()?.tests;
            let is_significant = matches!(comparison.verdict, Verdict::Slower | Verdict::Faster);
            let can_trip = stats::can_trip(test.baseline_launches, test.candidate_launches, tests);
            (!is_significant && !can_trip).then(|| Doubt::TooFewLaunches {
                baseline: test.baseline_launches,
                candidate: test.candidate_launches,
                needed: stats::launches_for_gate(tests),
            })
        },
    )
}

impl Comparison {
    /// How many times worse the point is than its baseline, if there is a ratio.
    pub fn slowdown(&self) -> Option<f64> {
        match self.better {
            Better::Lower => self.ratio,
            Better::Higher => self.ratio.map(f64::recip),
        }
    }

    /// A figure to order comparisons by, which is highest for the worst.
    ///
    /// A point that is slower with no ratio, as when a rate fell to zero, is the worst of all.
    pub fn badness(&self) -> f64 {
        match self.slowdown() {
            Some(slowdown) => slowdown,
            None if self.verdict == Verdict::Slower => f64::INFINITY,
            None => 0.0,
        }
    }
}
