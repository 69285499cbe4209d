//! Tidy CSV, with one value in each row. Columns may only be added.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::{Itertools, chain};
use ranksweep_protocol::Value;
use serde_json::json;

use crate::base::state::State;
use crate::base::text::plain;
use crate::report::requirements::summarize_requirements;
use crate::report::types::{
    Comparison, MetricReport, PointReport, Report, RequirementSummary, RequirementVerdict,
};

/// The columns that describe a point. Its experiment's labels and its parameters follow them.
const POINT_COLUMNS: [&str; 11] = [
    "experiment",
    "date",
    "key",
    "kernel",
    "ranks",
    "nodes",
    "threads",
    "hosts",
    "variant",
    "machine",
    "oversubscribed",
];

/// The columns that follow those, which describe one value.
const VALUE_COLUMNS: [&str; 7] = [
    "state", "launch", "metric", "unit", "better", "value", "error",
];

/// The last columns, which say what follows from the values. An import passes over them.
const CONCLUSION_COLUMNS: [&str; 8] = [
    "sweep",
    "speedup",
    "efficiency",
    "other_sweeps",
    "required_min",
    "required_max",
    "margin",
    "verdict",
];

/// Goes ahead of one of [`CONCLUSION_COLUMNS`] whose name a parameter has.
const CONCLUSION_PREFIX: &str = "report.";

const COMPARISON_COLUMNS: [&str; 14] = [
    "key",
    "point",
    "metric",
    "unit",
    "baseline",
    "median",
    "ratio",
    "low",
    "high",
    "p",
    "verdict",
    "baseline_unit",
    "trips_gate",
    "reason",
];

/// Writes a row for each launch and metric. A failed point has one row, with no value.
///
/// The rows of missed requirements come first.
pub(super) fn launches(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let params: BTreeSet<&str> = report
        .points
        .iter()
        .flat_map(|point| point.point.params.keys().chain(point.point.swept.keys()))
        .map(String::as_str)
        .collect();
    let header = chain!(
        POINT_COLUMNS.map(String::from),
        report.labels.keys().map(|key| format!("label.{key}")),
        params.iter().copied().map(param_column),
        VALUE_COLUMNS.map(String::from),
        CONCLUSION_COLUMNS.map(|name| conclusion_column(name, &params)),
    );
    let summaries = summarize_requirements(&report.requirements);
    let mut writer = csv::Writer::from_writer(out);
    write_row(&mut writer, header.map(|name| text(&name)))?;
    for wants_missed in [true, false] {
        for point in &report.points {
            let required = |name: &str| summaries.get(&(point.point.key.as_str(), name)).copied();
            let is_missed = |name: &str| {
                required(name).is_some_and(|summary| summary.verdict == RequirementVerdict::Missed)
            };
            let mut metrics = (point.metrics.iter())
                .filter(|(name, _)| point.state != State::Failed || **name == point.primary_metric)
                .filter(|(name, _)| is_missed(name) == wants_missed)
                .peekable();
            if metrics.peek().is_none() {
                continue;
            }
            let point_cells = point_cells(report, point, &params);
            let sweep_cells = sweep_cells(report, point);
            for (name, metric) in metrics {
                let requirement_cells = required(name).map(requirement_cells).unwrap_or_default();
                for value_cells in value_cells(point, name, metric) {
                    let cells =
                        chain!(&point_cells, &value_cells, &sweep_cells, &requirement_cells);
                    write_row(&mut writer, cells)?;
                }
            }
        }
    }
    writer.flush()
}

/// Whether a column of a table is one in which this format gives a conclusion, and no measurement.
///
/// In a table from elsewhere, a column of the same name is not.
pub fn is_conclusion_column(header: &[String], place: usize) -> bool {
    let has_earlier = |name: &&str| header[..place].iter().any(|column| column == name);
    let name = header[place].trim_start_matches(CONCLUSION_PREFIX);
    CONCLUSION_COLUMNS.contains(&name) && ["key", "launch", "error"].iter().all(has_earlier)
}

/// A parameter keeps the column that it has always had, so a column that came later gives way.
fn conclusion_column(name: &str, params: &BTreeSet<&str>) -> String {
    if params.contains(name) {
        format!("{CONCLUSION_PREFIX}{name}")
    } else {
        name.into()
    }
}

/// A point's first sweep and its scaling there, and the names of other sweeps that share it.
fn sweep_cells(report: &Report, point: &PointReport) -> [String; 4] {
    let name_of = |sweep: usize| report.outline.sweeps.get(sweep)?.name.as_deref();
    let others = point.by_sweep.iter().skip(1);
    [
        text(name_of(point.point.sweep).unwrap_or_default()),
        number(point.scaling.map(|scaling| scaling.speedup.value)),
        number(point.scaling.map(|scaling| scaling.efficiency.value)),
        text(
            &others
                .filter_map(|figures| name_of(figures.sweep))
                .join("; "),
        ),
    ]
}

fn requirement_cells(summary: RequirementSummary) -> [String; 4] {
    [
        number(summary.min),
        number(summary.max),
        number(summary.margin),
        summary.verdict.to_string(),
    ]
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A parameter's column has its name, unless one of the fixed columns has that already.
fn param_column(name: &str) -> String {
    if POINT_COLUMNS.contains(&name) || VALUE_COLUMNS.contains(&name) {
        format!("params.{name}")
    } else {
        name.into()
    }
}

fn point_cells(report: &Report, point: &PointReport, params: &BTreeSet<&str>) -> Vec<String> {
    let definition = &point.point;
    let axes = ["ranks", "nodes", "threads", "hosts", "variant"];
    chain!(
        [report.id.to_string(), as_in_json(report.submitted_at)],
        [definition.key.clone(), text(&definition.kernel)],
        axes.map(|axis| value_cell(definition.coordinate(axis).as_ref())),
        [text(&point.machine), definition.oversubscribed.to_string()],
        report.labels.values().map(|value| text(value)),
        params
            .iter()
            .map(|&name| value_cell(definition.params.get(name).or(definition.swept.get(name)))),
    )
    .collect()
}

/// The cells under [`VALUE_COLUMNS`], for each row of one of a point's metrics.
fn value_cells(point: &PointReport, name: &str, metric: &MetricReport) -> Vec<[String; 7]> {
    let row = |launch: String, value: String| {
        [
            point.state.to_string(),
            launch,
            text(name),
            text(&metric.unit),
            as_in_json(metric.better),
            value,
            text(point.error.as_deref().unwrap_or_default()),
        ]
    };
    if metric.trusted().is_empty() {
        return vec![row(String::new(), String::new())];
    }
    let values = metric.trusted().iter().enumerate();
    values
        .map(|(index, value)| row((index + 1).to_string(), value.to_string()))
        .collect()
}

/// Writes a row for each comparison.
pub(super) fn comparisons(comparisons: &[Comparison], out: &mut dyn Write) -> io::Result<()> {
    let row = |comparison: &Comparison| {
        vec![
            comparison.point.clone(),
            text(&comparison.label),
            text(&comparison.metric),
            text(&comparison.unit),
            number(comparison.baseline_median),
            number(comparison.median),
            number(comparison.ratio),
            number(comparison.low),
            number(comparison.high),
            number(comparison.p),
            comparison.verdict.to_string(),
            text(&comparison.baseline_unit),
            comparison.trips_gate.to_string(),
            text(comparison.reason.as_deref().unwrap_or_default()),
        ]
    };
    let mut writer = csv::Writer::from_writer(out);
    write_row(&mut writer, COMPARISON_COLUMNS)?;
    for comparison in comparisons {
        write_row(&mut writer, row(comparison))?;
    }
    writer.flush()
}

/// The text of a value that is a string in JSON.
fn as_in_json(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

fn value_cell(value: Option<&Value>) -> String {
    match value {
        Some(Value::Text(words)) => text(words),
        Some(other) => other.to_string(),
        None => String::new(),
    }
}

/// Makes a cell of users' text. An apostrophe keeps a spreadsheet from running it as a formula.
fn text(value: &str) -> String {
    let value = plain(value);
    if value.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{value}")
    } else {
        value
    }
}

/// Passes on the writer's own error, so that a closed pipe is still known as one.
fn write_row(
    writer: &mut csv::Writer<&mut dyn Write>,
    cells: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> io::Result<()> {
    writer
        .write_record(cells)
        .map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => unreachable!("rows are equally long: {other:?}"),
        })
}
