//! The Bencher Metric Format: for each benchmark and each of its measures, a value.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::Deserialize;

use super::json;
use crate::base::diagnostic::Diagnostic;
use crate::tracking::imports::defaults::Defaults;
use crate::tracking::imports::row::Row;

#[derive(Deserialize)]
struct Metric {
    value: f64,
}

pub fn rows(text: &str, defaults: &mut Defaults) -> Result<Vec<Row>, Diagnostic> {
    let benchmarks: BTreeMap<String, BTreeMap<String, Metric>> =
        json::parse(text, "the Bencher Metric Format")?;
    let mut rows = Vec::new();
    for (benchmark, measures) in benchmarks {
        for (measure, metric) in measures {
            let (unit, better) = built_in(&measure).unzip();
            let unit = defaults
                .unit
                .fill(unit.map(String::from))
                .unwrap_or_default();
            let better = defaults.better(better).map_err(|problem| {
                Diagnostic::new(format!("`{measure}` of `{benchmark}`: {problem}"))
            })?;
            rows.push(Row::new(
                &benchmark,
                &measure,
                &unit,
                better,
                Some(metric.value),
            ));
        }
    }
    Ok(rows)
}

/// Gives the unit and the direction of a measure that Bencher itself defines.
fn built_in(measure: &str) -> Option<(&'static str, Better)> {
    match measure {
        "latency" => Some(("ns", Better::Lower)),
        "build-time" => Some(("s", Better::Lower)),
        "file-size" => Some(("B", Better::Lower)),
        "throughput" => Some(("op/s", Better::Higher)),
        _ => None,
    }
}
