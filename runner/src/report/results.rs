//! What an experiment has measured, with nothing yet concluded from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use ranksweep_protocol::{Check, MetricInfo};

use super::deviations::Deviations;
use super::rows::{Launched, TableTally, describe_sharing, points_with_rows, tally_point};
use super::tally::Tally;
use super::types::{MetricReport, Metrics};
use crate::base::ids::{ExperimentId, PointId};
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::{Labels, Outline, Point, SearchProgress, label, recover_memberships};
use crate::experiment::settings::WALL_TIME;
use crate::launch::outcome::{Provenance, secrets};
use crate::launch::profile::Profiles;
use crate::stats::{self, Estimate, LAUNCHES_FOR_INTERVAL};

/// A point is noisy once its launches scatter by more than this share of their median.
const NOISY_SCATTER: f64 = 0.1;

/// Fewer launches than this say nothing about their scatter.
const LAUNCHES_FOR_SCATTER: u32 = 3;

/// An experiment's measurements so far. They depend on no other experiment.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub id: ExperimentId,
    pub name: String,
    pub labels: Labels,
    pub state: State,
    pub submitted_at: Moment,
    pub outline: Outline,
    /// Whether it repeats only a part of its sweep, or is a repeat that did not record how much.
    pub partial: bool,
    /// Whether any of its results is excluded from its history.
    pub excluded: bool,
    /// The distinct set-ups that its launches ran in.
    pub provenances: Vec<Provenance>,
    pub points: Vec<MeasuredPoint>,
}

/// What the launches of one point have measured. `PointReport` describes the fields.
#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredPoint {
    /// The report takes it over as it is, and so needs no room for a second list of them all.
    pub point: Box<Point>,
    pub label: String,
    pub machine: String,
    pub hosts: Vec<String>,
    pub state: State,
    pub launches: u32,
    pub search_launches: u32,
    pub failed_launches: u32,
    pub error: Option<String>,
    pub provenance: Option<usize>,
    pub primary_metric: String,
    pub noisy: bool,
    pub metrics: Metrics,
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
    /// Empty unless its experiment is profiled. The rows of a table share their launches' profiles.
    pub profiles: Arc<Profiles>,
}

/// The rows that hold an experiment's measurements.
pub struct StoredResults {
    pub experiment: ExperimentRow,
    /// In the order of their ids.
    pub provenances: Vec<ProvenanceRow>,
    pub points: Vec<PointRow>,
}

#[derive(sqlx::FromRow)]
pub struct ExperimentRow {
    id: ExperimentId,
    name: String,
    #[sqlx(json)]
    labels: Labels,
    state: State,
    submitted_at: Moment,
    #[sqlx(json)]
    outline: Outline,
    /// Its text, if it has several sweeps.
    source: Option<String>,
    /// Whether it runs the points of another experiment again.
    is_repeat: bool,
    excluded: bool,
}

#[derive(sqlx::FromRow)]
pub struct ProvenanceRow {
    id: i64,
    #[sqlx(json)]
    entries: Provenance,
}

#[derive(sqlx::FromRow)]
pub struct PointRow {
    pub(super) id: PointId,
    #[sqlx(json)]
    definition: Point,
    #[sqlx(json)]
    tally: Tally,
    machine_name: String,
    /// How many launches have been queued for it.
    planned: u32,
    /// The id of its latest launch's provenance.
    provenance: Option<i64>,
    #[sqlx(skip)]
    pub(super) table: TableTally,
    #[sqlx(skip)]
    pub(super) profiles: Arc<Profiles>,
}

impl ExperimentRow {
    pub(super) fn is_profiled(&self) -> bool {
        self.outline.profile
    }

    /// Whether one of its programs prints a table.
    pub(super) fn has_tables(&self) -> bool {
        let mut sweeps = self.outline.sweeps.iter();
        sweeps.any(|sweep| !sweep.row_keys.is_empty())
    }
}

impl Results {
    /// Summarises the tally of each point.
    pub(super) fn from_stored(stored: StoredResults) -> Self {
        let StoredResults {
            mut experiment,
            mut provenances,
            mut points,
        } = stored;
        if let Some(source) = &experiment.source {
            let mut definitions = points
                .iter_mut()
                .map(|row| &mut row.definition)
                .collect_vec();
            let note = recover_memberships(source, &experiment.outline, &mut definitions);
            experiment.outline.notes.extend(note.map(String::from));
        }
        hide_secrets(&mut provenances, &points);
        let mut deviations = Deviations::default();
        for (order, row) in points.iter_mut().enumerate() {
            row.definition.ensure_membership(order);
            let marks = std::mem::take(&mut row.tally.placement_marks);
            if !marks.is_empty() {
                deviations.add(&label(&experiment.outline, &row.definition), marks);
            }
        }
        experiment.outline.notes.extend(deviations.into_notes());
        let notes = points.iter_mut().flat_map(|row| row.tally.notes.drain(..));
        experiment.outline.notes.extend(notes.unique());
        let points = if points.iter().all(|row| row.table.is_empty()) {
            let measure = |row| MeasuredPoint::from_row(row, &experiment, &provenances);
            points.into_iter().map(measure).collect()
        } else {
            with_table_rows(&mut experiment, points, &provenances)
        };
        Self {
            id: experiment.id,
            name: experiment.name,
            labels: experiment.labels,
            state: experiment.state,
            submitted_at: experiment.submitted_at,
            partial: experiment.outline.partial.unwrap_or(experiment.is_repeat),
            excluded: experiment.excluded,
            outline: experiment.outline,
            provenances: provenances.into_iter().map(|row| row.entries).collect(),
            points,
        }
    }

    /// Whether its `[compare]` holds it against an earlier experiment.
    pub(super) fn is_against_earlier(&self) -> bool {
        let rules = self.outline.compare.as_ref();
        rules.is_some_and(|rules| rules.against.is_some())
    }

    /// The state in which the experiment ends, once all its launches have run.
    pub fn final_state(&self) -> State {
        // A bisection passes over the commits that fail.
        if let Some(bisection) = &self.outline.bisection {
            return match bisection.failure {
                Some(_) => State::Failed,
                None => State::Passed,
            };
        }
        let has_failure = self.points.iter().any(|point| point.state == State::Failed);
        // That is so when every host was skipped.
        let measured_nothing = self.points.iter().map(|point| point.launches).max() == Some(0);
        if has_failure || measured_nothing {
            State::Failed
        } else {
            State::Passed
        }
    }
}

/// Puts the rows of tables in the place of the planned points whose launches printed them.
fn with_table_rows(
    experiment: &mut ExperimentRow,
    mut planned: Vec<PointRow>,
    provenances: &[ProvenanceRow],
) -> Vec<MeasuredPoint> {
    let take_table = |row: &mut PointRow| {
        row.table.close();
        std::mem::take(&mut row.table)
    };
    let tables = planned.iter_mut().map(take_table).collect_vec();
    let launched = planned.iter().zip(tables).map(|(row, table)| Launched {
        point: &row.definition,
        tally: &row.tally,
        table,
    });
    let mut launched = launched.collect_vec();
    let points = points_with_rows(&mut experiment.outline, &launched);
    let mut shared_rows = BTreeMap::new();
    // Each tally is summarised at once, so that a large table's are never all in memory.
    let measure = |(point, sources)| {
        let tallied = tally_point(&experiment.outline, &mut launched, point, sources);
        for &other in &tallied.also_printed_by {
            *shared_rows.entry((tallied.planned, other)).or_insert(0) += 1;
        }
        let planned = &planned[tallied.planned];
        let row = PointRow {
            definition: tallied.point,
            tally: tallied.tally,
            machine_name: planned.machine_name.clone(),
            table: TableTally::default(),
            profiles: planned.profiles.clone(),
            ..*planned
        };
        MeasuredPoint::from_row(row, experiment, provenances)
    };
    let measured = points.map(measure).collect();
    for ((source, other), rows) in shared_rows {
        let [source, other] = [source, other].map(|place| &planned[place].definition);
        let note = describe_sharing(&experiment.outline, source, other, rows);
        experiment.outline.notes.push(note);
    }
    measured
}

/// Hides the secrets that an earlier release stored in provenances.
fn hide_secrets(provenances: &mut [ProvenanceRow], points: &[PointRow]) {
    let setups_by_provenance = points
        .iter()
        .filter(|point| !point.definition.setup.env.is_empty())
        .map(|point| (point.provenance, &point.definition.setup))
        .into_group_map();
    for row in provenances {
        let setups = setups_by_provenance.get(&Some(row.id));
        secrets::hide_in_provenance(&mut row.entries, setups.map_or(&[], Vec::as_slice));
    }
}

impl MeasuredPoint {
    fn from_row(row: PointRow, experiment: &ExperimentRow, provenances: &[ProvenanceRow]) -> Self {
        let progress = experiment.outline.search.as_ref().map(|it| &it.progress);
        let state = point_state(&row, experiment.state, progress);
        let mut point = row.definition;
        let mut tally = row.tally;
        let earlier = progress.and_then(|progress| progress.finalists.get(point.planned_key()));
        let search_launches = earlier.map_or(0, |&earlier| earlier.min(tally.passed));
        point.oversubscribed |= tally.oversubscribed;

        let kernel = experiment.outline.kernel(&point.kernel);
        let declared = kernel.map_or(&[][..], |kernel| &kernel.metrics);
        let declared = from_first_present(declared, &tally);
        let fresh_values = tally.take_values_after(search_launches);
        let metrics = summarize_metrics(declared, fresh_values, tally.error.as_deref());
        let primary_metric = declared.first().map(|info| info.name.clone());
        let primary_metric = primary_metric.unwrap_or_default();
        let noisy = tally.passed >= LAUNCHES_FOR_SCATTER
            && metrics.get(&primary_metric).is_some_and(is_noisy);
        let provenance = row
            .provenance
            .and_then(|id| provenances.binary_search_by_key(&id, |row| row.id).ok());
        Self {
            label: label(&experiment.outline, &point),
            point: Box::new(point),
            machine: row.machine_name,
            hosts: tally.hosts,
            state,
            launches: tally.passed,
            search_launches,
            failed_launches: tally.failed,
            error: tally.error,
            provenance,
            primary_metric,
            noisy,
            metrics,
            checks: tally.checks,
            facts: tally.facts,
            profiles: row.profiles,
        }
    }

    pub fn primary(&self) -> Option<&MetricReport> {
        self.metrics.get(&self.primary_metric)
    }

    /// How many of its launches its metrics rest on.
    pub fn samples(&self) -> u32 {
        self.launches - self.search_launches
    }

    /// How many times worse this point is than `reference`, on the primary metric.
    ///
    /// Both need values that can be trusted, all above zero. Those of a dropped point cannot.
    pub(super) fn slowdown_from(&self, reference: &Self) -> Option<Estimate> {
        if [self.state, reference.state].contains(&State::Dropped) {
            return None;
        }
        let metric = self.primary()?;
        let ratio = stats::ratio(reference.primary()?.trusted(), metric.trusted())?;
        Some(stats::slowdown(ratio, metric.better))
    }
}

fn point_state(row: &PointRow, experiment_state: State, search: Option<&SearchProgress>) -> State {
    let key = row.definition.planned_key();
    let awaits_final = search.is_some_and(|search| !search.finalists.contains_key(key));
    // A search in which every contender fails ends without a final.
    let had_no_final = awaits_final && matches!(experiment_state, State::Passed | State::Failed);
    let is_left_out = had_no_final || search.is_some_and(|search| search.dropped.contains(key));
    // A point on a skipped host is behind nothing, and no gate may pass over it.
    let never_ran = row.planned > 0 && row.tally.passed == 0;
    if row.tally.failed > 0 {
        State::Failed
    } else if is_left_out && !never_ran {
        State::Dropped
    } else if row.tally.passed >= row.planned && !awaits_final {
        State::Passed
    } else if experiment_state.is_final() {
        State::Cancelled
    } else if row.tally.passed == 0 {
        State::Queued
    } else {
        State::Running
    }
}

/// Drops the leading metrics that a point does not have, so that the first that it has is its primary.
fn from_first_present<'a>(declared: &'a [MetricInfo], tally: &Tally) -> &'a [MetricInfo] {
    let is_present =
        |info: &MetricInfo| info.name != WALL_TIME && tally.values.contains_key(&info.name);
    &declared[declared.iter().position(is_present).unwrap_or(0)..]
}

/// Summarises each declared metric that has values. The primary one is there even without any.
fn summarize_metrics(
    declared: &[MetricInfo],
    mut values_by_metric: BTreeMap<String, Vec<f64>>,
    failure: Option<&str>,
) -> Metrics {
    let mut metrics = Metrics::with_capacity(values_by_metric.len().max(1));
    for (index, info) in declared.iter().enumerate() {
        let values = values_by_metric.remove(&info.name);
        if values.is_some() || index == 0 {
            let metric = summarize_metric(info, values.unwrap_or_default(), failure);
            metrics.insert(info.name.clone(), metric);
        }
    }
    metrics.sort_unstable_keys();
    metrics
}

/// Finds the median of `values` and its interval.
///
/// A point with a `failure` has neither: one wrong answer among ten is a wrong answer.
fn summarize_metric(info: &MetricInfo, values: Vec<f64>, failure: Option<&str>) -> MetricReport {
    let summary = stats::summarize(&values).filter(|_| failure.is_none());
    let interval = summary.and_then(|summary| summary.interval);
    let reason = if let Some(failure) = failure {
        Some(format!("a launch failed: {failure}"))
    } else if summary.is_none() {
        Some("no launch has finished".into())
    } else if interval.is_none() {
        Some(format!(
            "an interval needs {LAUNCHES_FOR_INTERVAL} launches"
        ))
    } else {
        None
    };
    let (low, high) = interval.unzip();
    MetricReport {
        unit: info.unit.clone(),
        better: info.better,
        median: summary.map(|summary| summary.median),
        low,
        high,
        values,
        reason,
    }
}

fn is_noisy(metric: &MetricReport) -> bool {
    match (stats::spread(&metric.values), metric.median) {
        (Some(spread), Some(median)) => spread / median.abs() > NOISY_SCATTER,
        _ => false,
    }
}
