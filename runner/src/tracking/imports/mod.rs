//! Whole experiments as data: for archives, and for history that comes from other tools.

mod csv;
mod sql;
mod tools;
mod transfer;

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{
    Better, KernelInfo, Measurement, MetricInfo, MetricRole, ParamInfo, ParamKind, Params, Reading,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::machines::Note;
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::base::text::{check_name, digest};
use crate::base::{limits, text};
use crate::experiment::plan::{Labels, Launches, Outline, Placement, Point, Setup, SweepOutline};
use crate::experiment::settings::LOCAL;
use crate::experiment::spec::DEFAULT_TRACK;
use crate::launch::outcome::Outcome;
use crate::queue::Origin;
use crate::report::Gate;

pub const ARCHIVE_VERSION: u32 = 1;

/// How much of an archive [`check_archive_start`] wants to see.
pub const ARCHIVE_START_BYTES: usize = 256;

/// Refuses a file of another kind before the rest of it is sent or received.
pub fn check_archive_start(start: &[u8]) -> Result<(), Diagnostic> {
    if String::from_utf8_lossy(start).contains("\"ranksweep_archive\"") {
        return Ok(());
    }
    Err(
        Diagnostic::new("this file does not start as a ranksweep archive does")
            .help("give the output of `ranksweep export --all` in UTF-8, or name another format")
            .on_line(1),
    )
}

/// One line of an archive. An experiment's launches follow it, and `End` shows that nothing is cut off.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    RanksweepArchive(u32),
    Experiment(Box<Archived>),
    Launch(Box<ArchivedLaunch>),
    Note(Note),
    End,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Archived {
    /// The same in every data folder.
    pub uid: String,
    pub name: String,
    pub labels: Labels,
    pub track: Option<String>,
    pub state: State,
    pub gate: Option<Gate>,
    pub origin: Origin,
    pub submitted_at: Moment,
    pub finished_at: Option<Moment>,
    pub source: String,
    pub outline: Outline,
    /// The uid of the experiment that it is compared with.
    pub against: Option<String>,
    /// Each with its machine's name.
    pub points: Vec<(Point, String)>,
    /// Point key, metric and reason.
    pub exclusions: Vec<(String, String, String)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ArchivedLaunch {
    /// The place of its point in the experiment.
    pub point: usize,
    pub round: u32,
    /// Null if it was cancelled.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ImportFormat {
    Archive,
    Csv,
    Hyperfine,
    Bencher,
}

/// What outside history does not say of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// The machine that it was measured on [default: local]
    #[arg(long)]
    pub machine: Option<String>,
    /// The history that it joins [default: main]
    #[arg(long)]
    pub track: Option<String>,
    /// When it was measured, for files that hold no dates [default: now]
    #[arg(long)]
    pub date: Option<String>,
    /// The commit that was measured, kept as a label
    #[arg(long)]
    pub commit: Option<String>,
    /// The unit of values that have none
    #[arg(long)]
    pub unit: Option<String>,
    /// `lower` or `higher`, for values that do not say which is better
    #[arg(long)]
    pub better: Option<String>,
    /// The time zone of dates that have none [default: UTC]
    #[arg(long)]
    pub zone: Option<String>,
    /// `dmy` or `mdy`, for dates such as 03/04/2026
    #[arg(long)]
    pub date_order: Option<String>,
}

/// One outside measurement. Without a value, it failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Row {
    at: Option<Moment>,
    labels: Labels,
    machine: Option<String>,
    benchmark: String,
    ranks: u32,
    variant: Option<String>,
    params: Params,
    metric: String,
    unit: String,
    #[serde(skip)]
    better: Better,
    value: Option<f64>,
}

/// Outside history as the records of finished experiments, one for each date and set of labels.
pub fn convert(
    format: ImportFormat,
    bytes: &[u8],
    options: &ImportOptions,
    now: Moment,
) -> Result<Vec<Record>, Diagnostic> {
    let text = text::decode(bytes)?;
    let mut rows = match format {
        ImportFormat::Hyperfine => tools::hyperfine(text)?,
        ImportFormat::Bencher => tools::bencher(text, options)?,
        _ => csv::rows(text, options)?,
    };
    let date = options
        .date
        .as_ref()
        .map(|date| {
            csv::Dates::new(options, [date.as_str()])?
                .read(date)
                .map_err(Diagnostic::new)
        })
        .transpose()?;
    for row in &mut rows {
        row.at = row.at.or(date);
        row.machine = row.machine.take().or_else(|| options.machine.clone());
        row.labels.extend(
            options
                .commit
                .clone()
                .map(|commit| ("commit".into(), commit)),
        );
        let names = [&row.benchmark, &row.metric]
            .into_iter()
            .chain(&row.machine)
            .chain(&options.track);
        names
            .into_iter()
            .try_for_each(|name| check_name("a name", name))
            .map_err(Diagnostic::new)?;
    }
    if rows.is_empty() {
        return Err(Diagnostic::new("this file holds no measurement"));
    }
    let runs = rows
        .into_iter()
        .into_group_map_by(|row| (row.at, row.labels.clone(), row.machine.clone()));
    let mut records = Vec::new();
    for (_, rows) in runs.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        records.extend(experiment(&rows, options, now)?);
    }
    Ok(records)
}

/// The names of all parameters of these experiments.
pub fn parameters(records: &[Record]) -> Vec<String> {
    let kernels = records.iter().flat_map(|record| match record {
        Record::Experiment(archived) => &archived.outline.kernels[..],
        _ => &[],
    });
    kernels
        .flat_map(|kernel| &kernel.params)
        .map(|param| &param.name)
        .unique()
        .cloned()
        .collect()
}

/// A date as people type it, in `zone` unless it has its own.
pub fn read_date(text: &str, zone: Option<String>) -> Result<Moment, Diagnostic> {
    csv::Dates::new(
        &ImportOptions {
            zone,
            ..ImportOptions::default()
        },
        [text],
    )?
    .read(text)
    .map_err(Diagnostic::new)
}

fn experiment(
    rows: &[Row],
    options: &ImportOptions,
    now: Moment,
) -> Result<Vec<Record>, Diagnostic> {
    let (first, mut outline) = (
        &rows[0],
        Outline {
            launches: Launches {
                min: 1,
                max: 1,
                precision: None,
            },
            ..Outline::default()
        },
    );
    let at = first.at.unwrap_or(now);
    let mut sweeps = BTreeMap::new();
    let mut points = BTreeMap::<String, (Point, BTreeMap<&str, Vec<Option<f64>>>)>::new();
    for row in rows {
        let sweep = *sweeps.entry(&row.benchmark).or_insert_with(|| {
            outline.kernels.push(KernelInfo {
                name: row.benchmark.clone(),
                version: 1,
                summary: "Imported.".into(),
                params: Vec::new(),
                metrics: Vec::new(),
            });
            outline.sweeps.push(SweepOutline {
                kernel: row.benchmark.clone(),
                ..SweepOutline::default()
            });
            outline.kernels.len() - 1
        });
        describe(&mut outline.kernels[sweep], row)?;
        let placement = Placement {
            ranks: row.ranks,
            ..Placement::default()
        };
        let key = Point::key_of(
            &row.benchmark,
            &row.params,
            &placement,
            row.variant.as_deref(),
        );
        let setup = Setup {
            launcher: LOCAL.into(),
            ..Setup::default()
        };
        let point = || Point {
            key: key.clone(),
            sweep,
            kernel: row.benchmark.clone(),
            placement,
            variant: row.variant.clone(),
            params: row.params.clone(),
            setup,
            ..Point::default()
        };
        points
            .entry(key.clone())
            .or_insert_with(|| (point(), BTreeMap::new()))
            .1
            .entry(&row.metric)
            .or_default()
            .push(row.value);
    }
    for (sweep, kernel) in outline.sweeps.iter_mut().zip(&outline.kernels) {
        sweep.axes = kernel
            .params
            .iter()
            .map(|param| param.name.clone())
            .collect();
    }

    let mut launches = Vec::new();
    for (index, (_, metrics)) in points.values().enumerate() {
        let rounds = metrics.values().map(Vec::len).max().unwrap_or(0);
        if rounds > limits::LAUNCHES_PER_POINT as usize || index >= limits::POINTS {
            return Err(Diagnostic::new(format!(
                "one run may have {} points of {} values each",
                limits::POINTS,
                limits::LAUNCHES_PER_POINT
            )));
        }
        for round in 0..rounds {
            let reading = |(name, values): (&&str, &Vec<Option<f64>>)| {
                Some(Reading {
                    name: name.to_string(),
                    value: Some((*values.get(round)?)?),
                    ..Reading::default()
                })
            };
            let readings: Vec<Reading> = metrics.iter().filter_map(reading).collect();
            let failure = readings
                .is_empty()
                .then(|| "the imported run has no value".into());
            let outcome = Outcome {
                failure,
                measurement: Measurement {
                    readings,
                    ..Measurement::default()
                },
                started_at: at,
                ..Outcome::default()
            };
            launches.push(ArchivedLaunch {
                point: index,
                round: round as u32,
                outcome: Some(outcome),
            });
        }
    }
    let failed = launches.iter().any(|launch| {
        launch
            .outcome
            .as_ref()
            .is_some_and(|outcome| outcome.failure.is_some())
    });
    let (track, machine) = (
        options.track.as_deref().unwrap_or(DEFAULT_TRACK),
        first.machine.as_deref().unwrap_or(LOCAL),
    );
    let archived = Archived {
        uid: digest(
            &(
                track,
                rows.iter()
                    .map(|row| digest(row, 32))
                    .sorted()
                    .collect_vec(),
            ),
            32,
        ),
        name: text::clip(
            &outline.kernels.iter().map(|kernel| &kernel.name).join("+"),
            100,
        ),
        labels: first.labels.clone(),
        track: Some(track.into()),
        state: if failed { State::Failed } else { State::Passed },
        gate: None,
        origin: Origin::Import,
        submitted_at: at,
        finished_at: Some(at),
        source: String::new(),
        outline,
        against: None,
        points: points
            .into_values()
            .map(|(point, _)| (point, machine.into()))
            .collect(),
        exclusions: Vec::new(),
    };
    Ok([Record::Experiment(Box::new(archived))]
        .into_iter()
        .chain(
            launches
                .into_iter()
                .map(|launch| Record::Launch(Box::new(launch))),
        )
        .collect())
}

/// Adds a row's parameters and metric to its kernel.
fn describe(kernel: &mut KernelInfo, row: &Row) -> Result<(), Diagnostic> {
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
    match kernel.metric(&row.metric) {
        Some(known) if known.unit != row.unit => Err(Diagnostic::new(format!(
            "`{}` of {} is in both {} and {} in one run",
            row.metric, row.benchmark, known.unit, row.unit
        ))),
        Some(_) => Ok(()),
        None => {
            let (name, unit) = (row.metric.clone(), row.unit.clone());
            kernel.metrics.push(MetricInfo {
                name,
                help: String::new(),
                unit,
                better: row.better,
                role: MetricRole::Result,
                ceiling: None,
            });
            Ok(())
        }
    }
}

impl Row {
    fn new(benchmark: &str, metric: &str, unit: &str, better: Better, value: Option<f64>) -> Self {
        // One series never mixes units, so times are all kept in seconds.
        let scale = match unit {
            "ms" => Some(1e3),
            "us" | "µs" | "μs" => Some(1e6),
            "ns" => Some(1e9),
            "sec" | "seconds" => Some(1.0),
            _ => None,
        };
        let (unit, value) = scale.map_or((unit, value), |scale| {
            ("s", value.map(|value| value / scale))
        });
        let (benchmark, metric, unit) = (benchmark.into(), metric.into(), unit.into());
        Self {
            at: None,
            labels: Labels::new(),
            machine: None,
            benchmark,
            ranks: 0,
            variant: None,
            params: Params::new(),
            metric,
            unit,
            better,
            value,
        }
    }
}

/// A direction is declared, never guessed from a unit.
fn direction(word: Option<&str>) -> Result<Better, String> {
    match word.map(|word| word.trim().to_lowercase()).as_deref() {
        Some("lower") => Ok(Better::Lower),
        Some("higher") => Ok(Better::Higher),
        Some(other) => Err(format!("`better` must be lower or higher, not `{}`", text::clip(other, 40))),
        None => Err("nothing says whether lower or higher is better: add a `better` column, or pass --better lower".into()),
    }
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub experiments: u64,
    /// Those that were here already.
    pub skipped: u64,
    /// The columns of a CSV file that were taken as parameters, and so tell series apart.
    pub parameters: Vec<String>,
}
