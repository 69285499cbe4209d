//! All that a file has measured, packed so that the largest file fits in little memory.
//!
//! A value takes 32 bytes. What many values share, such as a series or a set of labels, is kept
//! once, as JSON, which is a tenth the size of its maps and strings.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;
use ranksweep_protocol::Better;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::content::{Content, Run};
use super::row::{Row, Subject};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::text::{check_name, clip};
use crate::base::units;
use crate::experiment::plan::Labels;

#[derive(Default)]
pub struct Measurements {
    samples: Vec<Sample>,
    pub machines: IndexSet<String>,
    label_sets: JsonSet,
    /// Each is a subject, a metric and its unit.
    series: JsonSet,
    /// For each series, the direction that its last row gave.
    directions: Vec<Better>,
    /// The series that have a value, and not only failures.
    measured_series: HashSet<u32>,
}

/// One value. Its machine, labels and series are places in the sets of [`Measurements`].
#[derive(Clone, Copy)]
struct Sample {
    at: Moment,
    labels: u32,
    machine: u32,
    series: u32,
    /// NaN if it failed, which takes half the room of an `Option`.
    value: f64,
}

impl Sample {
    fn value(&self) -> Option<f64> {
        Some(self.value).filter(|value| !value.is_nan())
    }
}

/// What a file says of one machine at one date: an experiment for each set of labels.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    measurements: &'a Measurements,
    samples: &'a [Sample],
}

impl Measurements {
    pub fn add(&mut self, row: &Row, at: Moment, machine: &str) -> Result<(), Diagnostic> {
        let series = self.series.add(&(&row.subject, &row.metric, &row.unit));
        match self.directions.get_mut(series as usize) {
            Some(direction) => *direction = row.better,
            None => {
                check_name("a benchmark's name", &row.subject.benchmark)?;
                check_name("a metric's name", &row.metric)?;
                self.directions.push(row.better);
            }
        }
        if row.value.is_some() {
            self.measured_series.insert(series);
        }
        if !self.machines.contains(machine) {
            check_name("a machine's name", machine)?;
            self.machines.insert(machine.into());
        }
        self.samples.push(Sample {
            at,
            labels: self.label_sets.add(&row.labels),
            machine: self.machines.get_index_of(machine).unwrap_or_default() as u32,
            series,
            value: row.value.unwrap_or(f64::NAN),
        });
        self.check_size()
    }

    fn check_size(&self) -> Result<(), Diagnostic> {
        let past =
            |limit: String| Diagnostic::new(format!("this file is past the limit of {limit}"));
        let split_it = "split it into several files";
        if self.series.len() > limits::IMPORT_SERIES {
            let help = "if a column makes a series of each row, pass --column ignore=NAME";
            Err(past(format!("{} series", limits::IMPORT_SERIES)).help(help))
        } else if self.samples.len() > limits::IMPORT_VALUES {
            Err(past(format!("{} values", limits::IMPORT_VALUES)).help(split_it))
        } else if self.machines.len() > limits::IMPORT_MACHINES {
            Err(past(format!("{} machines", limits::IMPORT_MACHINES)).help(split_it))
        } else if self.series.bytes + self.label_sets.bytes > limits::IMPORT_NAME_BYTES {
            let size = units::size(limits::IMPORT_NAME_BYTES as u64);
            Err(past(format!("{size} of different labels and parameters")).help(split_it))
        } else {
            Ok(())
        }
    }

    /// Puts the values in order, and refuses what no experiment could hold. It is called once all
    /// rows have been added, and gives a note on each thing that the user may not expect.
    pub fn finish(&mut self) -> Result<Vec<String>, Diagnostic> {
        if self.samples.is_empty() {
            return Err(Diagnostic::new("this file holds no measurement"));
        }
        let metrics = self.metrics();
        let notes = self.settle_units(&metrics);
        self.sort();
        for occasion in self.occasions() {
            check_occasion(occasion.samples, &metrics)?;
        }
        Ok(notes)
    }

    /// Makes one machine of names that stand for the same one. `same_as` gives for each machine
    /// the place of the first that is the same.
    pub fn join_machines(&mut self, same_as: &[u32]) -> Result<(), Diagnostic> {
        if same_as.iter().all_unique() {
            return Ok(());
        }
        for sample in &mut self.samples {
            sample.machine = same_as[sample.machine as usize];
        }
        self.finish().map(drop)
    }

    /// Dates all values, as those of a file that has no dates are.
    pub fn set_date(&mut self, at: Moment) {
        for sample in &mut self.samples {
            sample.at = at;
        }
    }

    /// The sort is stable, so launches keep the order of their rows.
    fn sort(&mut self) {
        self.samples
            .sort_by_key(|sample| (sample.at, sample.machine, sample.labels, sample.series));
    }

    fn metrics(&self) -> Vec<SeriesMetric> {
        let describe = |place| {
            let (subject, metric, unit): (Subject, String, String) = self.series.get(place);
            SeriesMetric {
                point: subject.key(),
                benchmark: subject.benchmark,
                metric,
                unit,
            }
        };
        (0..self.series.len() as u32).map(describe).collect()
    }

    /// Moves failures that state no unit into the series that has the values, and tells of a
    /// metric that has several units.
    fn settle_units(&mut self, metrics: &[SeriesMetric]) -> Vec<String> {
        let mut first_measured = HashMap::new();
        let mut note = None;
        for (place, series) in (0..).zip(metrics) {
            if !self.measured_series.contains(&place) {
                continue;
            }
            let first: u32 = *first_measured
                .entry((&series.point, &series.metric))
                .or_insert(place);
            if first != place {
                let conflict = series.conflict_with(&metrics[first as usize]);
                note.get_or_insert(format!("{conflict}, and each unit has its own series"));
            }
        }
        for sample in &mut self.samples {
            let series = &metrics[sample.series as usize];
            if series.unit.is_empty()
                && !self.measured_series.contains(&sample.series)
                && let Some(&measured) = first_measured.get(&(&series.point, &series.metric))
            {
                sample.series = measured;
            }
        }
        Vec::from_iter(note)
    }

    pub fn series_count(&self) -> usize {
        self.samples
            .iter()
            .map(|sample| sample.series)
            .unique()
            .count()
    }

    /// Gives the occasions, the oldest first.
    pub fn occasions(&self) -> impl Iterator<Item = Occasion<'_>> + Send {
        let groups = self
            .samples
            .chunk_by(|one, next| (one.at, one.machine) == (next.at, next.machine));
        groups.map(|samples| Occasion {
            measurements: self,
            samples,
        })
    }
}

impl Occasion<'_> {
    pub fn at(&self) -> Moment {
        self.samples[0].at
    }

    /// Gives the place of its machine in [`Measurements::machines`].
    pub fn machine(&self) -> usize {
        self.samples[0].machine as usize
    }

    pub fn value_count(&self) -> usize {
        self.samples.len()
    }

    /// Unpacks its experiments.
    pub fn contents(&self) -> Vec<Content> {
        let content = |samples: &[Sample]| Content {
            labels: self
                .measurements
                .label_sets
                .get::<Labels>(samples[0].labels),
            runs: runs_of(samples).map(|samples| self.run(samples)).collect(),
        };
        experiments_of(self.samples).map(content).collect()
    }

    fn run(&self, samples: &[Sample]) -> Run {
        let series = samples[0].series;
        let (subject, metric, unit): (Subject, _, _) = self.measurements.series.get(series);
        let values: Option<Vec<f64>> = samples.iter().map(Sample::value).collect();
        Run {
            key: subject.key(),
            subject,
            metric,
            unit,
            better: self.measurements.directions[series as usize],
            values: values.unwrap_or_default(),
        }
    }
}

fn experiments_of(occasion: &[Sample]) -> impl Iterator<Item = &[Sample]> {
    occasion.chunk_by(|one, next| one.labels == next.labels)
}

fn runs_of(experiment: &[Sample]) -> impl Iterator<Item = &[Sample]> {
    experiment.chunk_by(|one, next| one.series == next.series)
}

/// What the checks need to know of a series.
struct SeriesMetric {
    /// The key of its point.
    point: String,
    benchmark: String,
    metric: String,
    unit: String,
}

impl SeriesMetric {
    fn conflict_with(&self, first: &Self) -> String {
        let [metric, benchmark, first_unit, unit] =
            [&self.metric, &self.benchmark, &first.unit, &self.unit].map(|name| clip(name, 60));
        format!("`{metric}` of {benchmark} is in both `{first_unit}` and `{unit}`")
    }
}

fn check_occasion(occasion: &[Sample], metrics: &[SeriesMetric]) -> Result<(), Diagnostic> {
    let mut run_count = 0;
    for experiment in experiments_of(occasion) {
        let mut points = HashSet::new();
        let mut first_of_metric = BTreeMap::new();
        for run in runs_of(experiment) {
            run_count += 1;
            let series = &metrics[run[0].series as usize];
            points.insert(&series.point);
            if run.len() > limits::LAUNCHES_PER_POINT as usize || points.len() > limits::POINTS {
                return Err(Diagnostic::new(format!(
                    "one run may have {} points of {} values each",
                    limits::POINTS,
                    limits::LAUNCHES_PER_POINT
                )));
            }
            let first = first_of_metric
                .entry((&series.benchmark, &series.metric))
                .or_insert(series);
            if first.unit != series.unit {
                let problem = format!("{} in one run", series.conflict_with(first));
                let help = "if they are different metrics, name their column: --column metric=NAME";
                return Err(Diagnostic::new(problem).help(help));
            }
        }
    }
    if run_count > limits::IMPORT_RUNS_PER_DATE {
        return Err(Diagnostic::new(format!(
            "this file is past the limit of {} runs on one machine at one date",
            limits::IMPORT_RUNS_PER_DATE
        )));
    }
    Ok(())
}

/// Distinct values, each known by its place.
#[derive(Default)]
struct JsonSet {
    texts: IndexSet<Box<str>>,
    /// About the memory that they take.
    bytes: usize,
}

impl JsonSet {
    /// What the set itself spends on each value.
    const ENTRY_BYTES: usize = 48;

    fn add(&mut self, value: &impl Serialize) -> u32 {
        let text = serde_json::to_string(value).expect("its maps have only string keys");
        let place = self.texts.get_index_of(text.as_str()).unwrap_or_else(|| {
            self.bytes += text.len() + Self::ENTRY_BYTES;
            self.texts.insert_full(text.as_str().into()).0
        });
        place as u32
    }

    fn get<T: DeserializeOwned>(&self, place: u32) -> T {
        serde_json::from_str(&self.texts[place as usize]).expect("it was written from this type")
    }

    fn len(&self) -> usize {
        self.texts.len()
    }
}
