//! The `data.js` in which github-action-benchmark keeps a repository's history.

use std::collections::BTreeMap;

use jiff::Timestamp;
use ranksweep_protocol::{Better, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Document, name_within_limit};
use super::numbers::NumberStyle;
use crate::base::diagnostic::Diagnostic;
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::Row;
use crate::tracking::imports::units::{is_rate, to_base_unit};

/// What stands ahead of the JSON. The action's `external-data-json-path` is without it.
const ASSIGNMENT: &str = "window.BENCHMARK_DATA";

/// The name of a suite for which the workflow chose none.
const DEFAULT_SUITE: &str = "Benchmark";

#[derive(Deserialize)]
struct Data<'a> {
    /// By the name of their suite.
    #[serde(borrow)]
    entries: BTreeMap<String, Vec<&'a RawValue>>,
}

/// One run of a suite.
#[derive(Deserialize)]
struct Entry {
    commit: Commit,
    /// In milliseconds since 1970.
    date: i64,
    tool: String,
    benches: Vec<Bench>,
}

#[derive(Deserialize)]
struct Commit {
    id: String,
}

#[derive(Deserialize)]
struct Bench {
    name: String,
    /// A number, or with the custom tools also text. JavaScript writes NaN as null.
    value: Option<Value>,
    unit: Option<String>,
}

pub fn read(text: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    let format = "the data.js of github-action-benchmark";
    let document = Document { text, format };
    let json = match text.trim_start().strip_prefix(ASSIGNMENT) {
        Some(assigned) => assigned.trim_start().trim_start_matches('='),
        None => text,
    };
    let data: Data = document.parse(json.trim_end().trim_end_matches(';'))?;
    for (suite, entries) in data.entries {
        for entry in entries {
            document.with_item(entry, |entry| add_entry(&suite, entry, intake))?;
        }
    }
    Ok(())
}

fn add_entry(suite: &str, entry: Entry, intake: &mut Intake) -> Result<(), Diagnostic> {
    let at = Timestamp::from_millisecond(entry.date)
        .map_err(|_| Diagnostic::new(format!("`{}` is no date", entry.date)))?;
    for bench in entry.benches {
        // For Go, the action leaves a line's further metrics behind the first one's unit.
        let written_unit = bench.unit.as_deref().unwrap_or_default();
        let written_unit = written_unit.split('\t').next().unwrap_or_default().trim();
        let (metric, unit) = metric_and_unit(written_unit);
        let stated_unit = Some(unit).filter(|unit| !unit.is_empty());
        let unit = intake.defaults.unit(metric, stated_unit);
        let better = intake
            .defaults
            .better(metric, direction(&entry.tool, written_unit))?;
        let value = match bench.value {
            Some(Value::Text(text)) => NumberStyle::PLAIN.number(text.trim())?,
            number => number.and_then(|number| number.as_f64()),
        };
        let mut row = Row::new(
            &name_within_limit(&bench.name),
            metric,
            &unit,
            better,
            value,
        );
        row.at = Some(at.into());
        row.labels.insert("commit".into(), entry.commit.id.clone());
        if suite != DEFAULT_SUITE {
            let suite = Value::Text(suite.into());
            row.subject.params.insert("suite".into(), suite);
        }
        intake.add(row)?;
    }
    Ok(())
}

/// A time, alone or for each iteration, is the metric `time`. Any other is named for its unit,
/// since one benchmark may report several.
fn metric_and_unit(written_unit: &str) -> (&str, &str) {
    let for_one = ["/iter", "/op"]
        .iter()
        .find_map(|suffix| written_unit.strip_suffix(suffix))
        .unwrap_or(written_unit);
    match to_base_unit(for_one).0 {
        "s" => ("time", for_one),
        "" => ("value", written_unit),
        _ => (written_unit, written_unit),
    }
}

/// Gives the direction that the tool's values have, unless the tool is unknown.
fn direction(tool: &str, unit: &str) -> Option<Better> {
    match tool {
        "customBiggerIsBetter" | "benchmarkjs" | "pytest" => Some(Better::Higher),
        // The action takes every value of these as a cost, also Go's MB/s and JMH's throughput.
        "go" if is_rate(unit) => Some(Better::Higher),
        "jmh" if unit.starts_with("ops/") => Some(Better::Higher),
        "customSmallerIsBetter"
        | "cargo"
        | "go"
        | "benchmarkluau"
        | "googlecpp"
        | "catch2"
        | "julia"
        | "jmh"
        | "benchmarkdotnet" => Some(Better::Lower),
        _ => None,
    }
}
