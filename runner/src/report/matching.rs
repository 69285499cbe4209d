//! Finds the point of the baseline that each point of the candidate is compared with.

use std::collections::HashMap;

use itertools::Itertools;

use super::results::{MeasuredPoint, Results};
use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, series_label};

/// The axes that set points apart, beside their parameters and their variant.
const PLACEMENT_AXES: [&str; 4] = ["ranks", "nodes", "threads", "hosts"];

/// To explain a mismatch, this many of the candidate's points are held against all of the baseline's.
const POINTS_TO_EXPLAIN: usize = 10;

/// The points of an experiment that stand on one side of a comparison.
pub struct Side<'a> {
    pub results: &'a Results,
    /// The variant that was chosen, if the side is only that.
    pub variant: Option<&'a str>,
    pub points: Vec<&'a MeasuredPoint>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub baseline: &'a MeasuredPoint,
    pub candidate: &'a MeasuredPoint,
}

/// What two points must have in common to be compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    /// Everything, their variant's name included.
    SameVariant,
    /// Everything but their variant.
    AcrossVariants,
}

impl<'a> Side<'a> {
    pub fn whole(results: &'a Results) -> Self {
        Self {
            results,
            variant: None,
            points: results.points.iter().collect(),
        }
    }

    /// The points of one variant, or with `None` those that have no variant.
    pub fn of_variant(results: &'a Results, variant: Option<&'a str>) -> Self {
        let belongs = |measured: &&MeasuredPoint| measured.point.variant.as_deref() == variant;
        Self {
            results,
            variant,
            points: results.points.iter().filter(belongs).collect(),
        }
    }

    /// The experiment's state, in which only the failures of this side's own points count.
    pub fn state(&self) -> State {
        if self.points.iter().any(|point| point.state == State::Failed) {
            State::Failed
        } else if self.results.state == State::Failed {
            State::Passed
        } else {
            self.results.state
        }
    }
}

/// Looks up the counterparts of points among those of a baseline.
pub struct Counterparts<'a> {
    matching: Matching,
    by_identity: HashMap<String, &'a MeasuredPoint>,
}

impl<'a> Counterparts<'a> {
    pub fn among(baseline: &Side<'a>, matching: Matching) -> Self {
        let outline = &baseline.results.outline;
        let by_identity = baseline
            .points
            .iter()
            .map(|&measured| (identity(outline, &measured.point, matching), measured))
            .collect();
        Self {
            matching,
            by_identity,
        }
    }

    /// Finds the counterpart of `point`, which belongs to the experiment with this `outline`.
    pub fn of(&self, outline: &Outline, point: &Point) -> Option<&'a MeasuredPoint> {
        let counterpart = *self
            .by_identity
            .get(&identity(outline, point, self.matching))?;
        // An identity leaves defaults out, so it also matches after a default has changed.
        let agrees = point.params.iter().all(|(name, value)| {
            let baseline_value = counterpart.point.params.get(name);
            baseline_value.is_none_or(|baseline_value| baseline_value == value)
        });
        agrees.then_some(counterpart)
    }
}

fn identity(outline: &Outline, point: &Point, matching: Matching) -> String {
    match matching {
        Matching::SameVariant => point.key.clone(),
        Matching::AcrossVariants => {
            let without_variant = Point {
                variant: None,
                ..point.clone()
            };
            series_label(outline.kernel(&point.kernel), &without_variant)
        }
    }
}

/// Pairs each point of the candidate that has a counterpart in the baseline.
pub fn pairs_between<'a>(
    baseline: &Side<'a>,
    candidate: &Side<'a>,
    matching: Matching,
) -> Vec<Pair<'a>> {
    let counterparts = Counterparts::among(baseline, matching);
    let pair = |&measured: &&'a MeasuredPoint| {
        Some(Pair {
            baseline: counterparts.of(&candidate.results.outline, &measured.point)?,
            candidate: measured,
        })
    };
    candidate.points.iter().filter_map(pair).collect()
}

/// Pairs each point with those in its own experiment that its sweeps gave it as baselines.
pub fn pairs_within(results: &Results) -> Vec<Pair<'_>> {
    let by_key: HashMap<&str, &MeasuredPoint> = results
        .points
        .iter()
        .map(|measured| (measured.point.key.as_str(), measured))
        .collect();
    let mut pairs = Vec::new();
    for candidate in &results.points {
        let baselines = candidate.point.baselines();
        for &baseline in baselines.filter_map(|key| by_key.get(key.as_str())) {
            pairs.push(Pair {
                baseline,
                candidate,
            });
        }
    }
    pairs
}

/// Says what keeps apart the nearest points of two sides that share none.
pub fn explain_mismatch<'a>(
    baseline: &Side,
    candidate_outline: &Outline,
    candidate_points: impl Iterator<Item = &'a Point>,
    matching: Matching,
) -> String {
    let baseline_outline = &baseline.results.outline;
    let comparable = candidate_points
        .filter(|point| baseline_outline.kernel(&point.kernel).is_some())
        .take(POINTS_TO_EXPLAIN);
    let nearest = comparable
        .cartesian_product(&baseline.points)
        .filter(|(candidate, measured)| candidate.kernel == measured.point.kernel)
        .min_by_key(|(candidate, measured)| {
            differing_axes(&measured.point, candidate, matching).len()
        });
    let Some((candidate, measured)) = nearest else {
        return format!(
            "the baseline's kernel is {}, and the candidate's is {}",
            kernel_names(baseline_outline),
            kernel_names(candidate_outline)
        );
    };
    let axes = differing_axes(&measured.point, candidate, matching);
    if axes.is_empty() {
        return "the default of a parameter has changed between them".into();
    }
    format!(
        "the baseline has {} where the candidate has {}",
        describe_axes(baseline_outline, &measured.point, &axes),
        describe_axes(candidate_outline, candidate, &axes)
    )
}

fn differing_axes<'a>(
    baseline: &'a Point,
    candidate: &'a Point,
    matching: Matching,
) -> Vec<&'a str> {
    let params = baseline.params.keys().merge(candidate.params.keys());
    let variant = (matching == Matching::SameVariant).then_some("variant");
    params
        .dedup()
        .map(String::as_str)
        .chain(PLACEMENT_AXES)
        .chain(variant)
        .filter(|axis| baseline.coordinate(axis) != candidate.coordinate(axis))
        .collect()
}

fn describe_axes(outline: &Outline, point: &Point, axes: &[&str]) -> String {
    let describe = |&axis: &&str| match point.coordinate(axis) {
        Some(_) => point.describe(outline.kernel(&point.kernel), [axis]),
        None => format!("no `{axis}`"),
    };
    axes.iter().map(describe).join(", ")
}

fn kernel_names(outline: &Outline) -> String {
    let names = outline.kernels.iter().map(|kernel| &kernel.name);
    names.map(|name| format!("`{name}`")).join(" or ")
}
