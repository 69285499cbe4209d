//! Holds an experiment's points against the limits of its `[[require]]`.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::gaps::Peers;
use super::results::{MeasuredPoint, Results};
use super::types::{MetricReport, RequirementReport, RequirementSummary, RequirementVerdict};
use crate::base::conversion::Quantity;
use crate::base::limits;
use crate::base::state::State;
use crate::base::units::quantity;
use crate::experiment::plan::{Coverage, Point, Requirement, label};
use crate::experiment::spec::ExpressionError;

/// Values that differ by less than this share are one value that went through two conversions.
const ROUNDING: f64 = 1e-12;

/// Why a requirement is neither met nor missed.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error("the point failed")]
    Failed,
    #[error("the point lacks some of its launches")]
    Incomplete,
    #[error("only {given} of its {launches} launches gave this metric")]
    Patchy { given: usize, launches: u32 },
    #[error("the point has not finished")]
    Unfinished,
    #[error("its launches fall on both sides of the limit")]
    Straddles,
    #[error("it matches no row or point that has this metric")]
    NoMatch,
    #[error("it matches no point that the search for the best has kept")]
    OnlyDropped,
    #[error("its output lacks the row or the metric, which other hosts or variants give")]
    Lacking,
    #[error("`where` cannot be worked out: {0}")]
    Unworkable(ExpressionError),
    #[error("the limit {limit} does not fit the metric's unit, which is now `{unit}`")]
    WrongUnit { limit: Quantity, unit: String },
    #[error(
        "the requirements cover more than {} points in all",
        limits::REQUIREMENT_VERDICTS
    )]
    TooMany,
}

/// Gives a verdict for each requirement at each point that it covers.
///
/// The worst miss comes first, then what is undecided, and last what is met.
pub fn judge_requirements(results: &Results) -> Vec<RequirementReport> {
    let mut reports = Vec::new();
    if results.outline.require.is_empty() {
        return reports;
    }
    let peers = &Peers::among(results);
    for (index, requirement) in results.outline.require.iter().enumerate() {
        let judge = Judge {
            results,
            peers,
            index,
            requirement,
        };
        if !requirement.applies {
            continue;
        } else if reports.len() > limits::REQUIREMENT_VERDICTS {
            reports.push(judge.without_point(Obstacle::TooMany));
        } else {
            reports.extend(judge.all_points());
        }
    }
    let shortfall = |report: &RequirementReport| match report.verdict {
        RequirementVerdict::Missed => report.margin.unwrap_or(f64::NEG_INFINITY),
        _ => 0.0,
    };
    reports.sort_by(|a, b| {
        let by_verdict = a.verdict.cmp(&b.verdict);
        by_verdict.then(shortfall(a).total_cmp(&shortfall(b)))
    });
    reports
}

/// Sums up the verdicts on each metric of each point. The keys are the point's key and the metric.
pub fn summarize_requirements(
    reports: &[RequirementReport],
) -> HashMap<(&str, &str), RequirementSummary> {
    let mut summaries = HashMap::new();
    for report in reports {
        let Some(point) = &report.point else { continue };
        let summary = summaries.entry((point.as_str(), report.metric.as_str()));
        let summary = summary.or_insert(RequirementSummary {
            min: None,
            max: None,
            margin: None,
            verdict: report.verdict,
        });
        summary.min = summary.min.into_iter().chain(report.min).reduce(f64::max);
        summary.max = summary.max.into_iter().chain(report.max).reduce(f64::min);
        summary.margin = summary
            .margin
            .into_iter()
            .chain(report.margin)
            .reduce(f64::min);
        summary.verdict = summary.verdict.min(report.verdict);
    }
    summaries
}

struct Judge<'a> {
    results: &'a Results,
    peers: &'a Peers<'a>,
    index: usize,
    requirement: &'a Requirement,
}

impl Judge<'_> {
    fn all_points(&self) -> Vec<RequirementReport> {
        let coverage = match Coverage::of(self.requirement) {
            Ok(coverage) => coverage,
            Err(error) => return vec![self.without_point(Obstacle::Unworkable(error))],
        };
        let points = self.results.points.iter().filter(|it| !is_left_out(it));
        let (covered, mut reports): (Vec<&MeasuredPoint>, Vec<RequirementReport>) = points
            .filter_map(|measured| Some((measured, self.at_point(&coverage, measured)?)))
            .unzip();
        reports.extend(self.gaps_beside(&coverage, &covered));
        if reports.is_empty() {
            let mut left_out = self.results.points.iter().filter(|it| is_left_out(it));
            let obstacle = if left_out.any(|it| coverage.covers(&it.point) == Ok(true)) {
                Obstacle::OnlyDropped
            } else {
                Obstacle::NoMatch
            };
            reports.push(self.without_point(obstacle));
        }
        reports
    }

    /// Gives a verdict to each launched point that lacks what its `covered` peers were judged on.
    fn gaps_beside(
        &self,
        coverage: &Coverage,
        covered: &[&MeasuredPoint],
    ) -> Vec<RequirementReport> {
        let metric = &self.requirement.metric;
        let measured = covered.iter().filter(|each| each.state == State::Passed);
        let mut reported = HashSet::new();
        self.peers
            .lacking(measured.map(|each| &*each.point), metric)
            .filter(|point| coverage.covers(point) != Ok(false))
            .filter(|point| reported.insert(point.planned_key().to_owned()))
            .map(|point| RequirementReport {
                label: label(&self.results.outline, &point),
                ..self.without_point(Obstacle::Lacking)
            })
            .collect()
    }

    /// The keys of the rows that a point stands for, if it has not printed them.
    fn unknown_keys(&self, point: &Point) -> Vec<&str> {
        let row_keys = self.results.outline.row_keys(&point.kernel).iter();
        let unknown = row_keys.filter(|_| point.row_of.is_none());
        unknown.map(|key| key.name.as_str()).collect()
    }

    /// `None` if the point is not covered.
    fn at_point(&self, coverage: &Coverage, measured: &MeasuredPoint) -> Option<RequirementReport> {
        let name = &self.requirement.metric;
        let kernel = self.results.outline.kernel(&measured.point.kernel)?;
        let unit = &kernel.metric(name)?.unit;
        let metric = measured.metrics.get(name);
        let metric = metric.filter(|metric| metric.median.is_some());
        // A point need not report every metric of its kernel, but only one that passed can tell.
        if metric.is_none() && measured.state == State::Passed {
            return None;
        }
        let is_covered = match measured.state {
            State::Passed => coverage.covers(&measured.point),
            _ => coverage.may_cover(&measured.point, &self.unknown_keys(&measured.point)),
        };
        if is_covered == Ok(false) {
            return None;
        }

        let mut report = RequirementReport {
            point: Some(measured.point.key.clone()),
            label: measured.label.clone(),
            ..self.undecided(unit)
        };
        if let Some(metric) = metric {
            report.take_figures(metric);
        }
        let verdict = match (is_covered, self.misfit_of(unit)) {
            (Err(error), _) => Err(Obstacle::Unworkable(error)),
            (_, Some(misfit)) => Err(misfit),
            _ => verdict(&report, measured.state)
                .and_then(|verdict| unless_patchy(verdict, measured, metric)),
        };
        match verdict {
            Ok(verdict) => report.verdict = verdict,
            Err(obstacle) => report.reason = Some(obstacle.to_string()),
        }
        Some(report)
    }

    fn limits(&self) -> impl Iterator<Item = &Quantity> {
        self.requirement.min.iter().chain(&self.requirement.max)
    }

    /// A unit fits at submission, but `reread` may give the metric another.
    fn misfit_of(&self, unit: &str) -> Option<Obstacle> {
        let limit = self.limits().find(|limit| limit.value_in(unit).is_none())?;
        Some(Obstacle::WrongUnit {
            limit: limit.clone(),
            unit: unit.into(),
        })
    }

    /// The verdict on a requirement that could be held against no point.
    fn without_point(&self, obstacle: Obstacle) -> RequirementReport {
        let kernels = self.results.outline.kernels.iter();
        let unit = kernels
            .filter_map(|kernel| kernel.metric(&self.requirement.metric))
            .map(|metric| metric.unit.as_str())
            .find_or_first(|unit| self.misfit_of(unit).is_none());
        RequirementReport {
            reason: Some(obstacle.to_string()),
            ..self.undecided(unit.unwrap_or_default())
        }
    }

    fn undecided(&self, unit: &str) -> RequirementReport {
        let requirement = self.requirement;
        let in_unit = |limit: &Option<Quantity>| limit.as_ref()?.value_in(unit);
        let condition = requirement.condition.as_deref();
        RequirementReport {
            requirement: self.index,
            point: None,
            label: condition.unwrap_or("any point").into(),
            metric: requirement.metric.clone(),
            unit: unit.into(),
            min: in_unit(&requirement.min),
            max: in_unit(&requirement.max),
            median: None,
            low: None,
            high: None,
            margin: None,
            verdict: RequirementVerdict::Undecided,
            reason: None,
        }
    }
}

/// A search measures a dropped point too little to judge it, and nobody asked for the defaults.
fn is_left_out(measured: &MeasuredPoint) -> bool {
    measured.state == State::Dropped || measured.point.is_added_for_defaults
}

fn verdict(report: &RequirementReport, state: State) -> Result<RequirementVerdict, Obstacle> {
    let by_interval = report.low.zip(report.high).and_then(|(low, high)| {
        let is_too_low = |value| report.min.is_some_and(|min| lead(value, min) < 0.0);
        let is_too_high = |value| report.max.is_some_and(|max| lead(max, value) < 0.0);
        if is_too_low(high) || is_too_high(low) {
            Some(RequirementVerdict::Missed)
        } else {
            (!is_too_low(low) && !is_too_high(high)).then_some(RequirementVerdict::Met)
        }
    });
    match (state, by_interval) {
        (State::Passed, Some(verdict)) => Ok(verdict),
        (State::Passed, None) => Err(Obstacle::Straddles),
        (State::Failed, _) => Err(Obstacle::Failed),
        (State::Cancelled | State::Dropped, _) => Err(Obstacle::Incomplete),
        (State::Queued | State::Running | State::Paused, _) => Err(Obstacle::Unfinished),
    }
}

/// A launch that passed without an optional metric is no evidence that it keeps its limits.
fn unless_patchy(
    verdict: RequirementVerdict,
    measured: &MeasuredPoint,
    metric: Option<&MetricReport>,
) -> Result<RequirementVerdict, Obstacle> {
    let given = metric.map_or(0, |metric| metric.values.len());
    let launches = measured.samples();
    if verdict == RequirementVerdict::Met && given < launches as usize {
        return Err(Obstacle::Patchy { given, launches });
    }
    Ok(verdict)
}

/// How far `upper` is above `lower`, with no lead either way for mere rounding.
fn lead(upper: f64, lower: f64) -> f64 {
    let lead = upper - lower;
    if lead.abs() <= ROUNDING * upper.abs() {
        0.0
    } else {
        lead
    }
}

impl RequirementReport {
    /// Takes a metric's median and interval, and works out the margin.
    fn take_figures(&mut self, metric: &MetricReport) {
        self.median = metric.median;
        (self.low, self.high) = metric.interval_or_range().unzip();
        let Some(median) = metric.median else { return };
        let above_min = self.min.map(|min| lead(median, min) / min.abs());
        let below_max = self.max.map(|max| lead(max, median) / max.abs());
        let margins = above_min.into_iter().chain(below_max);
        // Nothing is a share of a limit of zero.
        self.margin = margins.reduce(f64::min).filter(|margin| margin.is_finite());
    }

    /// Words its limits: `at least 10.0 GB/s`, `at most 2.00 µs`, `21.9 GB/s to 24.2 GB/s`.
    pub fn limits(&self) -> String {
        let shown = |limit| quantity(limit, &self.unit);
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{} to {}", shown(min), shown(max)),
            (Some(min), None) => format!("at least {}", shown(min)),
            (None, Some(max)) => format!("at most {}", shown(max)),
            (None, None) => String::new(),
        }
    }

    /// Words a miss: "`bandwidth` is 8.00 GB/s, and must be at least 10.0 GB/s: missed by 20%".
    pub fn miss(&self) -> String {
        let median = quantity(self.median.unwrap_or(f64::NAN), &self.unit);
        let shortfall = self.shortfall();
        format!(
            "`{}` is {median}, and must be {}{}",
            self.metric,
            self.limits(),
            shortfall.map_or_else(String::new, |amount| format!(": missed by {amount}"))
        )
    }
}
