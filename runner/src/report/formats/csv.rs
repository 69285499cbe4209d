//! Tidy CSV: one value in each row.

use std::collections::BTreeSet;

use ranksweep_protocol::Value;
use serde_json::json;

use crate::base::state::State;
use crate::base::text::plain;
use crate::report::{Comparison, Report};

const LEADING: [&str; 11] = [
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
const TRAILING: [&str; 7] = [
    "state", "launch", "metric", "unit", "better", "value", "error",
];

/// A row for each launch and metric. A failed point has one row, with no value.
pub(super) fn launches(report: &Report) -> String {
    let params: BTreeSet<&String> = report
        .points
        .iter()
        .flat_map(|point| point.point.params.keys())
        .collect();
    let column = |name: &&String| {
        if [&LEADING[..], &TRAILING].concat().contains(&name.as_str()) {
            format!("params.{name}")
        } else {
            name.to_string()
        }
    };
    let labels = report.labels.keys().map(|key| format!("label.{key}"));
    let header = LEADING
        .map(String::from)
        .into_iter()
        .chain(labels)
        .chain(params.iter().map(column))
        .chain(TRAILING.map(String::from));
    let mut rows = vec![header.map(|name| text(&name)).collect::<Vec<_>>()];
    for found in &report.points {
        let point = &found.point;
        let mut leading = vec![
            report.id.to_string(),
            word(report.submitted_at),
            point.key.clone(),
            text(&point.kernel),
        ];
        leading.extend(
            ["ranks", "nodes", "threads", "hosts", "variant"]
                .map(|axis| cell(point.coordinate(axis).as_ref())),
        );
        leading.extend([text(&found.machine), point.oversubscribed.to_string()]);
        leading.extend(report.labels.values().map(|value| text(value)));
        leading.extend(params.iter().map(|&name| cell(point.params.get(name))));
        for (name, metric) in found
            .metrics
            .iter()
            .filter(|(name, _)| found.state != State::Failed || **name == found.primary_metric)
        {
            let values = (1..)
                .zip(metric.trusted())
                .map(|(launch, value): (u32, _)| (launch.to_string(), value.to_string()));
            for (launch, value) in values.chain(metric.trusted().is_empty().then(Default::default))
            {
                let trailing = [
                    found.state.to_string(),
                    launch,
                    text(name),
                    text(&metric.unit),
                    word(metric.better),
                    value,
                    text(found.error.as_deref().unwrap_or_default()),
                ];
                rows.push([&leading[..], &trailing].concat());
            }
        }
    }
    write(rows)
}

pub(super) fn comparisons(comparisons: &[Comparison]) -> String {
    let header = [
        "key", "point", "metric", "unit", "baseline", "median", "ratio", "low", "high", "p",
        "verdict",
    ]
    .map(String::from)
    .to_vec();
    let row = |found: &Comparison| {
        let figures = [
            found.baseline_median,
            found.median,
            found.ratio,
            found.low,
            found.high,
            found.p,
        ]
        .map(|value| value.map(|value| value.to_string()).unwrap_or_default());
        [
            &[
                found.point.clone(),
                text(&found.label),
                text(&found.metric),
                text(&found.unit),
            ][..],
            &figures,
            &[found.verdict.to_string()],
        ]
        .concat()
    };
    write([header].into_iter().chain(comparisons.iter().map(row)))
}

fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

fn cell(value: Option<&Value>) -> String {
    value
        .map(|value| value.as_str().map_or_else(|| value.to_string(), text))
        .unwrap_or_default()
}

/// An apostrophe keeps a spreadsheet from running it as a formula.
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
    rows.into_iter().for_each(|row| {
        writer
            .write_record(row)
            .expect("rows are equally long, and go to memory")
    });
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}
