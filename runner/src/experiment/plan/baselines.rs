//! Links each point to the one that `[compare]` measures it against.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{Params, Value, parse_size};

use super::label::label;
use super::point::Point;
use super::types::Outline;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::suggest;
use crate::base::units::count;
use crate::experiment::settings::key_value;
use crate::experiment::spec::{Compare, Spec, Target};
use crate::stats::launches_for_gate;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Sets the `baseline` of each point, and refuses a comparison that cannot be made.
///
/// `points` has a shared point once for each of its sweeps. The least number of launches is raised
/// to what the gate needs.
pub fn link_baselines(spec: &Spec, outline: &mut Outline, points: &mut [Point]) -> Result<()> {
    let Some(compare) = &spec.compare else {
        return Ok(());
    };
    check_metrics(spec, compare)?;
    let Some(marks) = &compare.baseline else {
        return Ok(());
    };
    let finder = BaselineFinder { outline, marks };
    finder.link(points);
    let comparisons = points
        .iter()
        .filter_map(|point| Some((&point.key, point.baseline.as_ref()?)))
        .unique()
        .count();
    if comparisons == 0
        && !points
            .iter()
            .any(|point| finder.may_print_a_baseline(point))
    {
        return Err(finder.explain_failure(spec, points));
    }
    let note = finder.note_on_uncompared(points.iter(), "point", "points");
    outline.notes.extend(note);
    if compare.fail_if_slower.is_some() {
        let comparisons = comparisons.max(1);
        let needed = launches_for_gate(comparisons);
        if outline.launches.max < needed {
            let message = format!(
                "with {} `launches` and {}, the gate could never trip",
                outline.launches.max,
                count(comparisons, "comparison", "comparisons")
            );
            let help = format!("set `launches` to at least {needed}");
            return Err(spec.locations.launches.error(message).help(help));
        }
        outline.launches.min = outline.launches.min.max(needed);
    }
    Ok(())
}

/// Sets the `baseline` of each row among `points`, which so far is that of its planned point.
///
/// A row keeps that if it is among the planned points `without_rows`. The comparison then says why
/// it cannot be made.
pub(super) fn link_rows(outline: &mut Outline, points: &mut [Point], without_rows: &HashSet<&str>) {
    let rules = outline.compare.as_ref();
    let Some(marks) = rules.and_then(|rules| rules.baseline.as_ref()) else {
        return;
    };
    let finder = BaselineFinder { outline, marks };
    let is_row = |point: &Point| point.row_of.is_some();
    let baselines = finder.baselines_among(points.iter().filter(|point| is_row(point)));
    for row in points.iter_mut().filter(|point| is_row(point)) {
        let planned = row.baseline.take();
        if !finder.is_baseline(row) {
            let unmeasured = planned.filter(|key| without_rows.contains(key.as_str()));
            row.baseline = finder.closest(row, &baselines).or(unmeasured);
        }
    }
    let rows = points.iter().filter(|point| is_row(point));
    let note = finder.note_on_uncompared(rows, "row", "rows");
    outline.notes.extend(note);
}

fn check_metrics(spec: &Spec, compare: &Compare) -> Result<()> {
    let metrics = spec.kernels.iter().flat_map(|kernel| &kernel.metrics);
    let known = metrics.map(|metric| metric.name.as_str()).collect_vec();
    for name in &compare.metrics {
        if !known.contains(&name.as_str()) {
            let predicate = format!("lists `{name}`, which no kernel here measures");
            let error = spec.locations.metrics.must(predicate);
            return Err(error.help(suggest(name, known)));
        }
    }
    Ok(())
}

/// What a point has in common with a baseline that suits it.
#[derive(PartialEq, Eq, Hash)]
enum Kinship {
    /// They are in one sweep, and differ in nothing but the marks.
    SweepAndValues { sweep: usize, values: String },
    /// They are in one sweep, and also differ in what follows the marks through `zip` or `derive`.
    SweepAndAxes { sweep: usize, values: String },
    /// They differ in nothing but the marks, and the baseline may stand in a sweep of its own.
    KernelAndValues { kernel: String, values: String },
}

struct BaselineFinder<'a> {
    outline: &'a Outline,
    /// The axis values that mark a baseline.
    marks: &'a Params,
}

impl BaselineFinder<'_> {
    fn link(&self, points: &mut [Point]) {
        let baselines = self.baselines_among(points.iter());
        for point in points.iter_mut().filter(|point| !self.is_baseline(point)) {
            point.baseline = self.closest(point, &baselines);
        }
    }

    /// Gives for each kinship the key of the first baseline that has it.
    fn baselines_among<'p>(
        &self,
        points: impl Iterator<Item = &'p Point>,
    ) -> HashMap<Kinship, String> {
        let mut baselines = HashMap::new();
        for point in points.filter(|point| self.is_baseline(point)) {
            for kinship in self.kinships(point) {
                baselines
                    .entry(kinship)
                    .or_insert_with(|| point.key.clone());
            }
        }
        baselines
    }

    fn closest(&self, point: &Point, baselines: &HashMap<Kinship, String>) -> Option<String> {
        let kinships = self.kinships(point);
        let closest = kinships.iter().find_map(|kinship| baselines.get(kinship));
        closest.cloned()
    }

    /// A point's kinships from the closest on, so that other sweeps never displace its own.
    fn kinships(&self, point: &Point) -> [Kinship; 3] {
        let is_unmarked = |axis: &&str| !self.marks.contains_key(*axis);
        let sweep = point.sweep;
        let axes = self.outline.sweeps[sweep].axes.iter().map(String::as_str);
        let params = point.params.keys().chain(point.swept.keys());
        let params = params.map(String::as_str);
        let everything = params.chain(["ranks", "nodes", "threads", "hosts", "variant"]);
        // Rows need not all have the same keys, so the names count too.
        let unmarked = everything.filter(is_unmarked);
        let all_values = unmarked.clone().join(" ") + &point.coordinates(unmarked);
        [
            Kinship::SweepAndValues {
                sweep,
                values: all_values.clone(),
            },
            Kinship::SweepAndAxes {
                sweep,
                values: point.coordinates(axes.filter(is_unmarked)),
            },
            Kinship::KernelAndValues {
                kernel: point.kernel.clone(),
                values: all_values,
            },
        ]
    }

    fn is_baseline(&self, point: &Point) -> bool {
        let mut marks = self.marks.iter();
        marks.all(|(axis, value)| self.has_value(point, axis, value))
    }

    /// Whether the marks name a key of a planned point's rows, and fit it otherwise.
    fn may_print_a_baseline(&self, point: &Point) -> bool {
        self.marks.keys().any(|axis| self.is_row_key(point, axis)) && self.is_baseline(point)
    }

    fn is_row_key(&self, point: &Point, axis: &str) -> bool {
        let row_keys = &self.outline.sweeps[point.sweep].row_keys;
        row_keys.iter().any(|key| key.name == axis)
    }

    /// Whether a point has `written` on an axis, however the value is spelled.
    ///
    /// A planned point may print any row, so it has every value of its rows' keys.
    fn has_value(&self, point: &Point, axis: &str, written: &Value) -> bool {
        if self.is_row_key(point, axis) {
            let text = written.to_string();
            let spellings = [
                Some(key_value(&text)),
                parse_size(&text).map(Value::Integer),
            ];
            let is_written = |value: Value| match written {
                Value::Text(_) => spellings.contains(&Some(value)),
                _ => spellings[0] == Some(value),
            };
            return point.row_of.is_none() || point.coordinate(axis).is_some_and(is_written);
        }
        let kernel = self.outline.kernel(&point.kernel);
        let value = match kernel.and_then(|kernel| Target::named(axis, kernel)) {
            Some(target) => target.accept(written).ok(),
            None => Some(Value::Text(written.to_string())),
        };
        value.is_some() && point.coordinate(axis) == value
    }

    /// Tells of points that are no baseline and have none, since a gate does not cover them.
    fn note_on_uncompared<'p>(
        &self,
        points: impl Iterator<Item = &'p Point> + Clone,
        singular: &str,
        plural: &str,
    ) -> Option<String> {
        let linked = points.clone().filter(|point| point.baseline.is_some());
        let compared_keys: HashSet<_> = linked.map(|point| &point.key).collect();
        let uncompared = points
            .filter(|point| !compared_keys.contains(&point.key) && !self.is_baseline(point))
            .unique_by(|point| &point.key)
            .collect_vec();
        Some(format!(
            "`baseline` leaves {} with nothing to be compared with, such as {}.",
            count(uncompared.len(), singular, plural),
            label(self.outline, uncompared.first()?)
        ))
    }

    /// The error for marks that gave no point a baseline.
    fn explain_failure(&self, spec: &Spec, points: &[Point]) -> Diagnostic {
        let location = &spec.locations.baseline;
        let unmatched = self.marks.iter().find(|(axis, value)| {
            let mut points = points.iter();
            !points.any(|point| self.has_value(point, axis, value))
        });
        let Some((axis, value)) = unmatched else {
            let error = location.must("leaves nothing to compare with it");
            return error.help("sweep several values of its axis");
        };
        let values_on_axis: BTreeSet<String> = points
            .iter()
            .filter_map(|point| Some(point.coordinate(axis)?.to_string()))
            .collect();
        let help = if values_on_axis.is_empty() {
            let axes = self.outline.sweeps.iter().flat_map(|sweep| &sweep.axes);
            suggest(axis, axes.map(String::as_str))
        } else {
            suggest(
                &value.to_string(),
                values_on_axis.iter().map(String::as_str),
            )
        };
        let message = format!("`baseline` matches nothing: no point has {axis} = {value}");
        location.under(axis).error(message).help(help)
    }
}
