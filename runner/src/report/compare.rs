//! Verdicts: within an experiment, against an earlier one, and between any two.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::answer;
use super::gate::gate;
use super::results::{MeasuredPoint, Results};
use super::types::{CompareReport, Comparison, Contrast, Difference, Gate, PointRef, SCHEMA};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::suggest;
use crate::experiment::plan::{Compare, series_label};
use crate::stats;
use crate::stats::{SMALLEST_EFFECT, Verdict};

/// By point key and metric, how a series scatters from run to run.
pub type Noise = HashMap<(String, String), f64>;

#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    pub baseline_variant: Option<String>,
    pub candidate_variant: Option<String>,
    pub rules: Compare,
}

/// A baseline and its candidate.
type Pair<'a> = (&'a MeasuredPoint, &'a MeasuredPoint);

/// Keys leave defaults out, so they also match after a default has changed.
fn is_alike((old, new): &Pair) -> bool {
    old.point
        .params
        .iter()
        .all(|(name, value)| new.point.params.get(name).is_none_or(|own| own == value))
}

/// The earlier experiment that an experiment is compared with.
#[derive(Default)]
pub struct Baseline {
    pub results: Option<Results>,
    pub noise: Noise,
}

/// What an experiment's own `[compare]` comes to.
#[derive(Default)]
pub struct Judgement {
    pub gate: Option<Gate>,
    pub comparisons: Vec<Comparison>,
    pub contrast: Option<Contrast>,
}

/// Carries out an experiment's own `[compare]`.
pub fn within(report: &Results, context: &Baseline) -> Judgement {
    let Some(rules) = &report.outline.compare else {
        return Judgement::default();
    };
    let baseline = context.results.as_ref().unwrap_or(report);
    let by_key: HashMap<&str, &MeasuredPoint> = baseline
        .points
        .iter()
        .map(|point| (point.point.key.as_str(), point))
        .collect();
    let pair = |point| -> Option<Pair> {
        let own: &MeasuredPoint = point;
        let key = if rules.against.is_some() {
            context.results.as_ref().and(Some(&own.point.key))
        } else {
            own.point.baseline.as_ref()
        };
        Some((*by_key.get(key?.as_str())?, own))
    };
    let pairs: Vec<Pair> = report
        .points
        .iter()
        .filter_map(pair)
        .filter(|pair| rules.against.is_none() || is_alike(pair))
        .collect();
    let comparisons = judge(baseline, &pairs, rules, &context.noise);
    let contrast = context.results.as_ref().map(|against| {
        contrast(
            (against, &against.points.iter().collect_vec()),
            (report, &report.points.iter().collect_vec()),
            &pairs,
            &context.noise,
        )
    });
    Judgement {
        gate: gate(&comparisons, rules).filter(|_| report.state.is_final()),
        comparisons,
        contrast,
    }
}

/// Matches points by key or, where variants are named, by all but the variant.
pub fn compare(
    baseline: &Results,
    candidate: &Results,
    options: &CompareOptions,
    noise: &Noise,
) -> Result<CompareReport, Diagnostic> {
    let (old, new) = (
        side(baseline, &options.baseline_variant)?,
        side(candidate, &options.candidate_variant)?,
    );
    let known = || {
        candidate
            .outline
            .kernels
            .iter()
            .flat_map(|kernel| &kernel.metrics)
            .map(|metric| metric.name.as_str())
    };
    if let Some(name) = options
        .rules
        .metrics
        .iter()
        .find(|name| !known().any(|known| known == *name))
    {
        return Err(Diagnostic::new(format!("no kernel here measures `{name}`"))
            .help(suggest(name, known())));
    }
    let by_variant = options.baseline_variant.is_some() || options.candidate_variant.is_some();
    let identity = |report: &Results, point: &MeasuredPoint| match by_variant {
        true => series_label(
            report.outline.kernel(&point.point.kernel),
            &crate::experiment::plan::Point {
                variant: None,
                ..point.point.clone()
            },
        ),
        false => point.point.key.clone(),
    };
    let known: HashMap<String, &MeasuredPoint> = old
        .iter()
        .map(|&point| (identity(baseline, point), point))
        .collect();
    let pairs: Vec<Pair> = new
        .iter()
        .filter_map(|&point| Some((*known.get(&identity(candidate, point))?, point)))
        .filter(is_alike)
        .collect();

    let no_noise = Noise::new();
    let noise = if baseline.id == candidate.id {
        &no_noise
    } else {
        noise
    };
    let mut comparisons = judge(baseline, &pairs, &options.rules, noise);
    comparisons.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
    let (gate, contrast) = (
        gate(&comparisons, &options.rules),
        contrast((baseline, &old), (candidate, &new), &pairs, noise),
    );
    let answer = answer::of_comparisons(&comparisons, gate);
    Ok(CompareReport {
        schema: SCHEMA,
        id: candidate.id,
        name: candidate.name.clone(),
        answer,
        gate,
        comparisons,
        contrast,
    })
}

fn side<'a>(
    report: &'a Results,
    variant: &Option<String>,
) -> Result<Vec<&'a MeasuredPoint>, Diagnostic> {
    let points = report
        .points
        .iter()
        .filter(|point| variant.is_none() || point.point.variant == *variant)
        .collect_vec();
    match variant {
        Some(name) if points.is_empty() => {
            let known: BTreeSet<&str> = report
                .points
                .iter()
                .filter_map(|point| point.point.variant.as_deref())
                .collect();
            Err(
                Diagnostic::new(format!("experiment {} has no variant `{name}`", report.id))
                    .help(suggest(name, known)),
            )
        }
        _ => Ok(points),
    }
}

impl Comparison {
    /// How many times worse the point is than its baseline; 0 without a ratio.
    pub fn badness(&self) -> f64 {
        self.ratio.map_or(0.0, |ratio| {
            if self.better == Better::Lower {
                ratio
            } else {
                ratio.recip()
            }
        })
    }
}

fn judge(baseline: &Results, pairs: &[Pair], rules: &Compare, noise: &Noise) -> Vec<Comparison> {
    let mut found = Vec::new();
    for &(old, new) in pairs {
        let names = if rules.metrics.is_empty() {
            std::slice::from_ref(&new.primary_metric)
        } else {
            &rules.metrics
        };
        for name in names {
            found.extend(measure(baseline, (old, new), name, noise));
        }
    }
    let margin = rules.fail_if_slower.unwrap_or(SMALLEST_EFFECT);
    let tested = (0..found.len()).filter(|&at| found[at].1.is_some());
    for family in tested
        .into_group_map_by(|&at| found[at].0.metric.clone())
        .into_values()
    {
        let raw = family
            .iter()
            .filter_map(|&at| Some(found[at].1?.0.p))
            .collect_vec();
        for (&at, p) in family.iter().zip(stats::benjamini_hochberg(&raw)) {
            let (comparison, Some((difference, launches))) = &mut found[at] else {
                continue;
            };
            let slowdown = stats::slowdown(difference.ratio, comparison.better);
            comparison.p = Some(p);
            comparison.verdict = stats::verdict(slowdown, p, margin);
            comparison.trips_gate = comparison.verdict == Verdict::Slower
                && rules
                    .fail_if_slower
                    .is_some_and(|limit| slowdown.value > 1.0 + limit);
            if comparison.verdict == Verdict::Inconclusive && comparison.reason.is_none() {
                comparison.launches_needed =
                    stats::launches_to_decide(difference.ratio, *launches, margin, family.len());
            }
        }
    }
    found
        .into_iter()
        .map(|(comparison, _)| comparison)
        .collect()
}

/// A comparison that still lacks its verdict, with the test and the launches on its smaller side.
type Measured = (Comparison, Option<(stats::RatioTest, usize)>);

fn measure(baseline: &Results, (old, new): Pair, name: &str, noise: &Noise) -> Option<Measured> {
    let (before, after) = (old.metrics.get(name), new.metrics.get(name)?);
    let values = before.map_or(&[][..], |metric| metric.trusted());
    let plain = stats::ratio_test(values, after.trusted())
        .filter(|_| before.is_some_and(|before| before.unit == after.unit));
    let drift = noise.get(&(new.point.key.clone(), name.into()));
    let difference = plain.map(|plain| drift.map_or(plain, |&drift| plain.with_drift(drift)));
    let reason = match before {
        _ if difference.zip(plain).is_some_and(|(widened, plain)| {
            widened.p > stats::ALPHA && plain.p <= stats::ALPHA
        }) =>
        {
            Some(
                "this series varies as much from run to run: compare variants in one experiment"
                    .into(),
            )
        }
        _ if difference.is_some() => None,
        _ if after.median.is_none() => after.reason.clone(),
        Some(before) if before.median.is_none() => Some(format!(
            "in the baseline, {}",
            before.reason.clone().unwrap_or_default()
        )),
        Some(before) if before.unit != after.unit => Some(format!(
            "the unit changed from {} to {}",
            before.unit, after.unit
        )),
        Some(_) => Some("values of zero or less give no ratio".into()),
        None => Some("the baseline lacks this metric".into()),
    };
    let comparison = Comparison {
        point: new.point.key.clone(),
        label: new.label.clone(),
        baseline: PointRef {
            experiment: baseline.id,
            key: old.point.key.clone(),
        },
        metric: name.into(),
        unit: after.unit.clone(),
        better: after.better,
        median: after.median,
        baseline_median: before.and_then(|before| before.median),
        ratio: difference.map(|found| found.ratio.value),
        low: difference.and_then(|found| found.ratio.low),
        high: difference.and_then(|found| found.ratio.high),
        verdict: Verdict::Inconclusive,
        p: None,
        trips_gate: false,
        launches_needed: None,
        reason,
    };
    Some((
        comparison,
        difference.map(|found| (found, values.len().min(after.values.len()))),
    ))
}

type Side<'a> = (&'a Results, &'a [&'a MeasuredPoint]);

fn contrast(old: Side, new: Side, pairs: &[Pair], noise: &Noise) -> Contrast {
    let unmatched = |(report, points): Side, matched: HashSet<&String>| {
        let alone = points
            .iter()
            .filter(|point| !matched.contains(&point.point.key));
        alone
            .map(|point| series_label(report.outline.kernel(&point.point.kernel), &point.point))
            .collect()
    };

    Contrast {
        experiment: old.0.id,
        name: old.0.name.clone(),
        interleaved: old.0.id == new.0.id,
        used_history: pairs.iter().any(|(_, point)| {
            noise.contains_key(&(point.point.key.clone(), point.primary_metric.clone()))
        }),
        only_in_baseline: unmatched(old, pairs.iter().map(|pair| &pair.0.point.key).collect()),
        only_in_candidate: unmatched(new, pairs.iter().map(|pair| &pair.1.point.key).collect()),
        differences: Difference::between(&setting(old), &setting(new)),
    }
}

/// Every value that each label and provenance entry takes on a side.
fn setting((report, points): Side) -> BTreeMap<String, String> {
    let provenances = points
        .iter()
        .filter_map(|point| point.provenance)
        .unique()
        .flat_map(|at| report.provenances[at].clone());
    let labels = report
        .labels
        .iter()
        .map(|(key, value)| (format!("label {key}"), value.clone()));
    let machines = points
        .iter()
        .map(|point| &point.machine)
        .unique()
        .map(|machine| ("machine".into(), machine.clone()));
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    provenances
        .chain(labels)
        .chain(machines)
        .for_each(|(name, value)| _ = all.entry(name).or_default().insert(value));
    all.into_iter()
        .map(|(name, values)| (name, values.iter().join(" | ")))
        .collect()
}
