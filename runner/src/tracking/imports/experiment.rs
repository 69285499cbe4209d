//! Gives the content of an import the form of any other experiment, and reads it back from that.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, MetricInfo, MetricRole, ParamInfo, ParamKind};

use super::content::{Content, Run};
use super::row::Subject;
use crate::base::state::State;
use crate::base::text::clip;
use crate::experiment::plan::{Labels, Launches, Outline, Point, Setup, SweepOutline};
use crate::experiment::settings::LOCAL;
use crate::report::Tally;

/// Why an imported run failed. Files do not say more.
pub const FAILURE: &str = "the imported run has no value";

pub struct ImportedExperiment<'a> {
    pub outline: Outline,
    pub points: Vec<ImportedPoint<'a>>,
}

pub struct ImportedPoint<'a> {
    /// The place of its sweep, which is that of its kernel too.
    pub sweep: usize,
    /// One for each of its metrics.
    pub runs: Vec<&'a Run>,
}

impl<'a> ImportedExperiment<'a> {
    /// Makes a kernel for each benchmark, with one sweep over all of its parameters.
    pub fn of(content: &'a Content) -> Self {
        let mut kernels = IndexMap::<&str, (KernelInfo, SweepOutline)>::new();
        let mut points = IndexMap::<&str, ImportedPoint>::new();
        for run in &content.runs {
            let entry = kernels.entry(&run.subject.benchmark);
            let place = entry.index();
            let (kernel, sweep) = entry.or_insert_with(|| bare_kernel(&run.subject.benchmark));
            add_axes(kernel, sweep, &run.subject);
            if kernel.metric(&run.metric).is_none() {
                kernel.metrics.push(metric_of(run));
            }
            let point = points.entry(&run.key).or_insert_with(|| ImportedPoint {
                sweep: place,
                runs: Vec::new(),
            });
            point.runs.push(run);
        }
        let (kernels, sweeps) = kernels.into_values().unzip();
        let launches = Launches {
            min: 1,
            max: 1,
            precision: None,
        };
        Self {
            outline: Outline {
                launches,
                sweeps,
                kernels,
                ..Outline::default()
            },
            points: points.into_values().collect(),
        }
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        self.outline
            .kernels
            .iter()
            .map(|kernel| kernel.name.as_str())
            .collect()
    }

    pub fn name(&self) -> String {
        clip(&self.kernel_names().join("+"), 100)
    }

    pub fn launches(&self) -> u32 {
        self.points.iter().map(ImportedPoint::launches).sum()
    }

    /// A point that has failed has just one launch.
    pub fn failed_launches(&self) -> u32 {
        self.points
            .iter()
            .filter(|point| point.has_failed())
            .count() as u32
    }

    pub fn state(&self) -> State {
        match self.failed_launches() {
            0 => State::Passed,
            _ => State::Failed,
        }
    }
}

impl ImportedPoint<'_> {
    pub fn definition(&self) -> Point {
        let Run { key, subject, .. } = self.runs[0];
        Point {
            key: key.clone(),
            sweep: self.sweep,
            kernel: subject.benchmark.clone(),
            placement: subject.placement(),
            variant: subject.variant.clone(),
            params: subject.params.clone().into(),
            setup: Setup {
                launcher: LOCAL.into(),
                ..Setup::default()
            },
            ..Point::default()
        }
    }

    /// A point has failed if none of its metrics has a value.
    pub fn has_failed(&self) -> bool {
        self.runs.iter().all(|run| run.has_failed())
    }

    pub fn launches(&self) -> u32 {
        let counts = self.runs.iter().map(|run| run.values.len());
        counts.fold(1, usize::max) as u32
    }

    pub fn tally(&self) -> Tally {
        let failed = u32::from(self.has_failed());
        let values = self
            .runs
            .iter()
            .map(|run| (run.metric.clone(), run.values.clone()));
        Tally {
            passed: self.launches() - failed,
            failed,
            error: self.has_failed().then(|| FAILURE.into()),
            values: values.collect(),
            ..Tally::default()
        }
    }
}

fn bare_kernel(name: &str) -> (KernelInfo, SweepOutline) {
    let kernel = KernelInfo {
        name: name.into(),
        version: 1,
        summary: "Imported.".into(),
        params: Vec::new(),
        metrics: Vec::new(),
    };
    let sweep = SweepOutline {
        kernel: name.into(),
        ..SweepOutline::default()
    };
    (kernel, sweep)
}

fn add_axes(kernel: &mut KernelInfo, sweep: &mut SweepOutline, subject: &Subject) {
    for name in subject.params.keys() {
        if kernel.param(name).is_none() {
            kernel.params.push(ParamInfo {
                name: name.clone(),
                help: String::new(),
                kind: ParamKind::Text { file: false },
                default: None,
            });
        }
    }
    let ranks = (subject.ranks > 0).then_some("ranks");
    let variant = subject.variant.as_ref().map(|_| "variant");
    let params = subject.params.keys().map(String::as_str);
    for axis in params.chain(ranks).chain(variant) {
        if !sweep.axes.iter().any(|known| known == axis) {
            sweep.axes.push(axis.into());
        }
    }
}

fn metric_of(run: &Run) -> MetricInfo {
    MetricInfo {
        name: run.metric.clone(),
        help: String::new(),
        unit: run.unit.clone(),
        better: run.better,
        role: MetricRole::Result,
        ceiling: None,
    }
}

/// Reads back an experiment that any release has imported.
pub fn content_of(labels: Labels, outline: &Outline, points: Vec<(Point, Tally)>) -> Content {
    let kernels: HashMap<_, _> = (outline.kernels.iter().enumerate())
        .map(|(place, kernel)| (&kernel.name, (place, kernel)))
        .collect();
    let mut placed_runs = Vec::new();
    for (point, mut tally) in points {
        let Some(&(kernel_place, kernel)) = kernels.get(&point.kernel) else {
            continue;
        };
        let subject = Subject {
            benchmark: point.kernel,
            ranks: point.placement.ranks,
            variant: point.variant,
            params: point.params.to_map(),
        };
        // Earlier releases kept no metric of a point that failed, and showed it in the primary one.
        if let Some(primary) = kernel.metrics.first().filter(|_| tally.values.is_empty()) {
            tally.values.insert(primary.name.clone(), Vec::new());
        }
        for (metric_place, metric) in kernel.metrics.iter().enumerate() {
            let Some(values) = tally.values.remove(&metric.name) else {
                continue;
            };
            let run = Run {
                key: point.key.clone(),
                subject: subject.clone(),
                metric: metric.name.clone(),
                unit: metric.unit.clone(),
                better: metric.better,
                values: if tally.failed > 0 { Vec::new() } else { values },
            };
            placed_runs.push(((kernel_place, metric_place), run));
        }
    }
    let in_order = placed_runs.into_iter().sorted_by_key(|(place, _)| *place);
    Content {
        labels,
        runs: in_order.map(|(_, run)| run).collect(),
    }
}
