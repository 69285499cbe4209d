//! Finds the point of the baseline that each point of the candidate is compared with.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::gaps::table_of;
use super::results::{MeasuredPoint, Results};
use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, RowKey};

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
struct Counterparts<'a> {
    matching: Matching,
    by_identity: HashMap<String, &'a MeasuredPoint>,
}

impl<'a> Counterparts<'a> {
    fn among(baseline: &Side<'a>, matching: Matching) -> Self {
        let outline = &baseline.results.outline;
        let by_identity = baseline
            .points
            .iter()
            .filter(|measured| measured.state != State::Dropped)
            .map(|&measured| (identity(outline, &measured.point, matching), measured))
            .collect();
        Self {
            matching,
            by_identity,
        }
    }

    /// Finds the counterpart of `point`, which belongs to the experiment with this `outline`.
    fn of(&self, outline: &Outline, point: &Point) -> Option<&'a MeasuredPoint> {
        let counterpart = *self
            .by_identity
            .get(&identity(outline, point, self.matching))?;
        // An identity leaves defaults out, so it also matches after a default has changed.
        agree(&counterpart.point, point).then_some(counterpart)
    }
}

/// Whether no parameter that both points have differs between them.
fn agree(baseline: &Point, candidate: &Point) -> bool {
    candidate.params.iter().all(|(name, value)| {
        let baseline_value = baseline.params.get(name);
        baseline_value.is_none_or(|baseline_value| baseline_value == value)
    })
}

fn identity(outline: &Outline, point: &Point, matching: Matching) -> String {
    match matching {
        Matching::SameVariant => point.key.clone(),
        Matching::AcrossVariants => {
            let params = point.changed_params(outline.kernel(&point.kernel));
            Point::key_of(&point.kernel, &params, &point.placement, None)
        }
    }
}

/// A point of a plan, and what the baseline has measured of it.
pub struct Counterpart<'a, 'p> {
    pub planned: &'p Point,
    pub measured: &'a MeasuredPoint,
}

/// Finds for each point of a plan the counterpart that it will have, if any.
///
/// The rows of a point are not known until it has run, so any row of the same point stands for them.
pub fn planned_counterparts<'a, 'p>(
    baseline: &Side<'a>,
    outline: &Outline,
    points: &'p [Point],
) -> Vec<Counterpart<'a, 'p>> {
    let counterparts = Counterparts::among(baseline, Matching::SameVariant);
    let table_of = |described: &Outline, point: &Point| {
        let row_keys = outline.row_keys(&point.kernel);
        let mut params = point.changed_params(described.kernel(&point.kernel));
        params.retain(|name, _| row_keys.iter().all(|key| key.name != **name));
        let variant = point.variant.as_deref();
        (!row_keys.is_empty())
            .then(|| Point::key_of(&point.kernel, &params, &point.placement, variant))
    };
    let by_table: HashMap<String, &MeasuredPoint> = baseline
        .points
        .iter()
        .filter(|measured| measured.state != State::Dropped)
        .filter_map(|&measured| {
            Some((
                table_of(&baseline.results.outline, &measured.point)?,
                measured,
            ))
        })
        .collect();
    let counterpart = |point: &Point| match table_of(outline, point) {
        Some(table) => by_table.get(&table).copied(),
        None => counterparts.of(outline, point),
    };
    let pair = |planned| {
        let measured = counterpart(planned)?;
        Some(Counterpart { planned, measured })
    };
    points.iter().filter_map(pair).collect()
}

/// Finds the rows that the baseline's launches printed, and the candidate's no longer do.
///
/// It looks at planned points that differ in nothing but their variant or their experiment.
pub fn lost_rows<'a>(
    baseline: &Side<'a>,
    candidate: &Side<'a>,
    pairs: &[Pair<'a>],
) -> Vec<&'a MeasuredPoint> {
    let is_same_row = |pair: &&Pair| {
        let (baseline, candidate) = (&pair.baseline.point, &pair.candidate.point);
        baseline.placement == candidate.placement && agree(baseline, candidate)
    };
    let tables = pairs.iter().filter(is_same_row).filter_map(|pair| {
        let baseline_table = pair.baseline.point.row_of.as_ref()?;
        let row = &pair.candidate.point;
        row.row_of
            .is_some()
            .then(|| (baseline_table, table_of(candidate.results, row)))
    });
    let baseline_rows = rows_by_table(baseline);
    let candidate_rows = candidate
        .points
        .iter()
        .copied()
        .into_group_map_by(|measured| table_of(candidate.results, &measured.point));
    let mut lost = Vec::new();
    for (baseline_table, candidate_table) in tables.unique() {
        let candidate_rows = &candidate_rows[&candidate_table];
        let row_keys = candidate
            .results
            .outline
            .row_keys(&candidate_rows[0].point.kernel);
        let keys_of = |row: &MeasuredPoint| {
            let value_of = |key: &RowKey| row.point.params.get(&key.name);
            format!("{:?}", row_keys.iter().map(value_of).collect_vec())
        };
        let printed: HashSet<String> = candidate_rows.iter().map(|row| keys_of(row)).collect();
        let rows = baseline_rows[baseline_table].iter().copied();
        lost.extend(rows.filter(|row| !printed.contains(&keys_of(row))));
    }
    lost
}

/// Groups a side's rows by the key of the planned point that printed them.
fn rows_by_table<'a>(side: &Side<'a>) -> HashMap<&'a String, Vec<&'a MeasuredPoint>> {
    let points = side.points.iter();
    let rows = points.filter_map(|&measured| Some((measured.point.row_of.as_ref()?, measured)));
    rows.into_group_map()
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
    if axes.is_empty() && measured.state == State::Dropped {
        return "the baseline's search dropped them".into();
    }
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
        .chain(baseline.swept.keys().merge(candidate.swept.keys()).dedup())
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
