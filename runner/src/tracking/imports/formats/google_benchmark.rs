//! What Google Benchmark writes with `--benchmark_format=json` or `--benchmark_out`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use ranksweep_protocol::Better;
use regex::Regex;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Document, name_within_limit};
use crate::base::diagnostic::Diagnostic;
use crate::base::moment::Moment;
use crate::base::text::clip;
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::Row;

/// It writes these words for numbers, though JSON has none such.
static NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(": *)-?(?:nan|infinity|inf)(\s*[,}])"#).expect("a valid pattern")
});

/// The numbers that describe a result, and measure nothing.
const BOOKKEEPING: [&str; 6] = [
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
];

#[derive(Deserialize)]
struct Output<'a> {
    context: Context,
    #[serde(borrow)]
    benchmarks: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Context {
    date: Option<String>,
}

/// One repetition of a benchmark, or a statistic of all of them.
#[derive(Deserialize)]
struct Repetition {
    name: String,
    run_name: Option<String>,
    run_type: Option<String>,
    aggregate_name: Option<String>,
    #[serde(default)]
    error_occurred: bool,
    #[serde(default)]
    skipped: bool,
    real_time: Option<f64>,
    cpu_time: Option<f64>,
    time_unit: Option<String>,
    #[serde(flatten)]
    others: BTreeMap<String, serde_json::Value>,
}

/// What stands for a benchmark, the best first. The statistics count only if they are all there is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Measured,
    Median,
    Mean,
}

impl Repetition {
    /// Gives the name of its benchmark, and its kind. Other statistics, such as `stddev`, have none.
    fn benchmark(&self) -> Option<(&str, Kind)> {
        const STATISTICS: [&str; 6] = ["mean", "median", "stddev", "cv", "BigO", "RMS"];
        // Early releases mark a statistic only by the end of its name.
        let by_name = (self.name.rsplit_once('_'))
            .filter(|(_, end)| STATISTICS.contains(end))
            .filter(|_| self.run_type.as_deref() != Some("iteration"));
        let (name_without_statistic, statistic) = by_name.unzip();
        let name = self.run_name.as_deref().or(name_without_statistic);
        let kind = match self.aggregate_name.as_deref().or(statistic) {
            None if !self.skipped => Kind::Measured,
            Some("median") => Kind::Median,
            Some("mean") => Kind::Mean,
            _ => return None,
        };
        Some((name.unwrap_or(&self.name), kind))
    }
}

pub fn read(text: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    let text = &*NOT_FINITE.replace_all(text, "${1}null${2}");
    let format = "Google Benchmark's JSON";
    let document = Document { text, format };
    let output: Output = document.parse(text)?;
    let at = read_date(output.context, intake)?;

    let mut best_kinds = HashMap::<String, Kind>::new();
    for item in &output.benchmarks {
        if let Some((name, kind)) = document.parse::<Repetition>(item.get())?.benchmark() {
            let best = best_kinds.entry(name.into()).or_insert(kind);
            *best = kind.min(*best);
        }
    }
    let mut left_out = BTreeSet::new();
    for item in output.benchmarks {
        document.with_item(item, |repetition: Repetition| {
            match repetition.benchmark() {
                Some((name, kind)) if best_kinds[name] == kind => {
                    add_repetition(name, &repetition, at, intake, &mut left_out)
                }
                _ => Ok(()),
            }
        })?;
    }
    if !left_out.is_empty() {
        intake.notes.push(format!(
            "these counters are left out until --better NAME=lower or NAME=higher names them: {}",
            clip(&left_out.iter().join(", "), 400)
        ));
    }
    Ok(())
}

fn read_date(context: Context, intake: &mut Intake) -> Result<Option<Moment>, Diagnostic> {
    let Some(date) = context.date else {
        return Ok(None);
    };
    intake.defaults.learn_date_order(&date);
    intake.defaults.read_date(&date).map(Some)
}

/// Adds its times and rates. The counters whose direction is unknown are added to `left_out`.
fn add_repetition(
    name: &str,
    repetition: &Repetition,
    at: Option<Moment>,
    intake: &mut Intake,
    left_out: &mut BTreeSet<String>,
) -> Result<(), Diagnostic> {
    let time_unit = Some(repetition.time_unit.as_deref().unwrap_or("ns"));
    let mut metrics = vec![
        (
            "real_time",
            time_unit,
            Some(Better::Lower),
            repetition.real_time,
        ),
        (
            "cpu_time",
            time_unit,
            Some(Better::Lower),
            repetition.cpu_time,
        ),
    ];
    for (counter, value) in &repetition.others {
        let (unit, better) = match counter.as_str() {
            counter if !value.is_number() || BOOKKEEPING.contains(&counter) => continue,
            "bytes_per_second" => (Some("B/s"), Some(Better::Higher)),
            "items_per_second" => (Some("items/s"), Some(Better::Higher)),
            counter if intake.defaults.names_direction_of(counter) => (None, None),
            _ => {
                left_out.insert(counter.clone());
                continue;
            }
        };
        metrics.push((counter, unit, better, value.as_f64()));
    }
    for (metric, unit, better, value) in metrics {
        let unit = intake.defaults.unit(metric, unit);
        let better = intake.defaults.better(metric, better)?;
        let value = value.filter(|_| !repetition.error_occurred);
        let row = Row::new(&name_within_limit(name), metric, &unit, better, value);
        intake.add(Row { at, ..row })?;
    }
    Ok(())
}
