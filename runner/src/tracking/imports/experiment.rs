//! Makes a finished experiment of the rows that were measured on one occasion.

use std::collections::BTreeMap;
use std::iter::once;

use itertools::Itertools;
use ranksweep_protocol::{
    KernelInfo, Measurement, MetricInfo, MetricRole, ParamInfo, ParamKind, Reading,
};

use super::row::Row;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::base::text::{clip, digest};
use crate::experiment::plan::{Labels, Launches, Outline, Placement, Point, Setup, SweepOutline};
use crate::experiment::settings::LOCAL;
use crate::launch::outcome::Outcome;
use crate::queue::Origin;
use crate::tracking::archive::{ArchivedExperiment, ArchivedLaunch, ArchivedPoint, Record};

/// What the rows of one experiment have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Occasion {
    at: Option<Moment>,
    labels: Labels,
    machine: Option<String>,
}

impl Occasion {
    pub fn of(row: &Row) -> Self {
        Self {
            at: row.at,
            labels: row.labels.clone(),
            machine: row.machine.clone(),
        }
    }
}

/// A point with all that the rows say of it.
struct ImportedPoint<'a> {
    point: Point,
    /// By metric, a value for each launch.
    values: BTreeMap<&'a str, Vec<Option<f64>>>,
}

/// Gives the record of the experiment, followed by those of its launches.
pub fn records_of(
    occasion: Occasion,
    rows: &[Row],
    track: &str,
    now: Moment,
) -> Result<Vec<Record>, Diagnostic> {
    let at = occasion.at.unwrap_or(now);
    let mut kernels = Kernels::default();
    let mut points = BTreeMap::<String, ImportedPoint>::new();
    for row in rows {
        let point = point_of(row, kernels.add(row)?);
        let measured = points.entry(point.key.clone()).or_insert(ImportedPoint {
            point,
            values: BTreeMap::new(),
        });
        measured
            .values
            .entry(&row.metric)
            .or_default()
            .push(row.value);
    }
    let launches = launches_of(&points, at)?;
    let has_failed = launches
        .iter()
        .filter_map(|launch| launch.outcome.as_ref())
        .any(|outcome| outcome.failure.is_some());

    let outline = kernels.into_outline();
    let kernel_names = outline.kernels.iter().map(|kernel| &kernel.name).join("+");
    let machine = occasion.machine.as_deref().unwrap_or(LOCAL);
    let on_machine = |measured: ImportedPoint| ArchivedPoint {
        point: measured.point,
        machine: machine.into(),
    };
    let experiment = ArchivedExperiment {
        uid: uid(track, rows),
        name: clip(&kernel_names, 100),
        labels: occasion.labels,
        track: Some(track.into()),
        state: if has_failed {
            State::Failed
        } else {
            State::Passed
        },
        gate: None,
        judgement: None,
        origin: Origin::Import,
        submitted_at: at,
        finished_at: Some(at),
        source: String::new(),
        outline,
        against: None,
        points: points.into_values().map(on_machine).collect(),
        exclusions: Vec::new(),
        machines: Vec::new(),
    };
    let launches = launches
        .into_iter()
        .map(|launch| Record::Launch(Box::new(launch)));
    Ok(once(Record::Experiment(Box::new(experiment)))
        .chain(launches)
        .collect())
}

/// The same rows, in any order, give the same uid, so importing them again adds nothing.
fn uid(track: &str, rows: &[Row]) -> String {
    let row_digests = rows
        .iter()
        .map(|row| digest(row, 32))
        .sorted()
        .collect_vec();
    digest(&(track, row_digests), 32)
}

fn point_of(row: &Row, sweep: usize) -> Point {
    let placement = Placement {
        ranks: row.ranks,
        ..Placement::default()
    };
    Point {
        key: Point::key_of(
            &row.benchmark,
            &row.params,
            &placement,
            row.variant.as_deref(),
        ),
        sweep,
        kernel: row.benchmark.clone(),
        placement,
        variant: row.variant.clone(),
        params: row.params.clone(),
        setup: Setup {
            launcher: LOCAL.into(),
            ..Setup::default()
        },
        ..Point::default()
    }
}

fn launches_of(
    points: &BTreeMap<String, ImportedPoint>,
    at: Moment,
) -> Result<Vec<ArchivedLaunch>, Diagnostic> {
    let mut launches = Vec::new();
    for (place, point) in points.values().enumerate() {
        let rounds = point.values.values().map(Vec::len).max().unwrap_or(0);
        if rounds > limits::LAUNCHES_PER_POINT as usize || place >= limits::POINTS {
            return Err(Diagnostic::new(format!(
                "one run may have {} points of {} values each",
                limits::POINTS,
                limits::LAUNCHES_PER_POINT
            )));
        }
        launches.extend((0..rounds).map(|round| ArchivedLaunch {
            point: place,
            round: round as u32,
            outcome: Some(point.outcome(round, at)),
        }));
    }
    Ok(launches)
}

impl ImportedPoint<'_> {
    /// Gives the outcome of one of its launches, which has failed if no metric has a value.
    fn outcome(&self, round: usize, started_at: Moment) -> Outcome {
        let mut readings = Vec::new();
        for (&metric, values) in &self.values {
            if let Some(&Some(value)) = values.get(round) {
                readings.push(Reading {
                    name: metric.into(),
                    value: Some(value),
                    ..Reading::default()
                });
            }
        }
        Outcome {
            failure: readings
                .is_empty()
                .then(|| "the imported run has no value".into()),
            measurement: Measurement {
                readings,
                ..Measurement::default()
            },
            started_at,
            ..Outcome::default()
        }
    }
}

/// A kernel for each benchmark, in the order in which the rows first name them.
#[derive(Default)]
struct Kernels<'a> {
    kernels: Vec<KernelInfo>,
    places: BTreeMap<&'a str, usize>,
}

impl<'a> Kernels<'a> {
    /// Adds a row's parameters and metric to its kernel, and gives the place of that.
    fn add(&mut self, row: &'a Row) -> Result<usize, Diagnostic> {
        let place = *self
            .places
            .entry(&row.benchmark)
            .or_insert(self.kernels.len());
        if place == self.kernels.len() {
            self.kernels.push(KernelInfo {
                name: row.benchmark.clone(),
                version: 1,
                summary: "Imported.".into(),
                params: Vec::new(),
                metrics: Vec::new(),
            });
        }
        add_params(&mut self.kernels[place], row);
        add_metric(&mut self.kernels[place], row)?;
        Ok(place)
    }

    /// Gives an outline with one sweep for each kernel, over all of its parameters.
    fn into_outline(self) -> Outline {
        let sweep_of = |kernel: &KernelInfo| SweepOutline {
            kernel: kernel.name.clone(),
            axes: kernel
                .params
                .iter()
                .map(|param| param.name.clone())
                .collect(),
            ..SweepOutline::default()
        };
        Outline {
            launches: Launches {
                min: 1,
                max: 1,
                precision: None,
            },
            sweeps: self.kernels.iter().map(sweep_of).collect(),
            kernels: self.kernels,
            ..Outline::default()
        }
    }
}

fn add_params(kernel: &mut KernelInfo, row: &Row) {
    for name in row.params.keys() {
        if kernel.param(name).is_none() {
            kernel.params.push(ParamInfo {
                name: name.clone(),
                help: String::new(),
                kind: ParamKind::Text { file: false },
                default: None,
            });
        }
    }
}

fn add_metric(kernel: &mut KernelInfo, row: &Row) -> Result<(), Diagnostic> {
    match kernel.metric(&row.metric) {
        Some(metric) if metric.unit != row.unit => {
            return Err(Diagnostic::new(format!(
                "`{}` of {} is in both {} and {} in one run",
                row.metric, row.benchmark, metric.unit, row.unit
            )));
        }
        Some(_) => {}
        None => kernel.metrics.push(MetricInfo {
            name: row.metric.clone(),
            help: String::new(),
            unit: row.unit.clone(),
            better: row.better,
            role: MetricRole::Result,
            ceiling: None,
        }),
    }
    Ok(())
}
