//! Tidy CSV, with one value in each row. Columns may only be added.

use std::collections::BTreeSet;

use itertools::chain;
use ranksweep_protocol::Value;
use serde_json::json;

use crate::base::state::State;
use crate::base::text::plain;
use crate::report::types::{Comparison, PointReport, Report};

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

/// The last columns, which describe one value.
const VALUE_COLUMNS: [&str; 7] = [
    "state", "launch", "metric", "unit", "better", "value", "error",
];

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
pub(super) fn launches(report: &Report) -> String {
    let params: BTreeSet<&str> = report
        .points
        .iter()
        .flat_map(|point| point.point.params.keys())
        .map(String::as_str)
        .collect();
    let header = chain!(
        POINT_COLUMNS.map(String::from),
        report.labels.keys().map(|key| format!("label.{key}")),
        params.iter().copied().map(param_column),
        VALUE_COLUMNS.map(String::from),
    );
    let mut rows = vec![header.map(|name| text(&name)).collect()];
    for point in &report.points {
        let point_cells = point_cells(report, point, &params);
        for value_cells in value_cells(point) {
            rows.push([&point_cells[..], &value_cells].concat());
        }
    }
    write(rows)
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
            .map(|&name| value_cell(definition.params.get(name))),
    )
    .collect()
}

/// The cells under [`VALUE_COLUMNS`], for each of a point's rows.
fn value_cells(point: &PointReport) -> Vec<[String; 7]> {
    let mut rows = Vec::new();
    for (name, metric) in &point.metrics {
        if point.state == State::Failed && *name != point.primary_metric {
            continue;
        }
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
            rows.push(row(String::new(), String::new()));
        }
        for (index, value) in metric.trusted().iter().enumerate() {
            rows.push(row((index + 1).to_string(), value.to_string()));
        }
    }
    rows
}

/// Writes a row for each comparison.
pub(super) fn comparisons(comparisons: &[Comparison]) -> String {
    let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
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
    let header = COMPARISON_COLUMNS.map(String::from).to_vec();
    write(chain!([header], comparisons.iter().map(row)))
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

fn write(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row)
            .expect("rows are equally long, and go to memory");
    }
    let bytes = writer.into_inner().expect("it is written to memory");
    String::from_utf8(bytes).expect("all cells are text")
}
