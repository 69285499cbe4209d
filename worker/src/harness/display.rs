//! What the worker prints for people: help and results.

use ranksweep_protocol::{Check, KernelInfo, Measurement, ParamKind, Params, Reading, Value};

use super::kernel::Entry;
use super::units::format_quantity;

const USAGE: &str = "\
Runs one MPI benchmark kernel, checks its result and prints its timings.

Usage:
  mpirun -n RANKS ranksweep-worker KERNEL [NAME=VALUE]... [--then NAME=VALUE...]...
  ranksweep-worker KERNEL --help    List a kernel's parameters and metrics
  ranksweep-worker --version

NAME=@FILE reads a text parameter from a file.
--then measures another point in the same launch, with the values that follow it changed.
Exit status: 0 fine; 1 a check failed; 2 bad input.

For ranksweep:
  ranksweep-worker catalog          Describe the kernels, as JSON
  ranksweep-worker assess           Validate the points on stdin
  ranksweep-worker --records ...    Print results as records
  ranksweep-worker --profile ...    Run a program under the profiler
";

/// The help on the kernel that `words` name or, if they name none, on the worker.
pub fn help(kernels: &[Entry], words: &[String]) -> String {
    let infos = || kernels.iter().map(|entry| &entry.info);
    let Some(info) = infos().find(|info| words.contains(&info.name)) else {
        let rows = infos().map(|info| (info.name.clone(), info.summary.clone()));
        return format!("{USAGE}{}", section("Kernels", rows));
    };
    let params = info.params.iter().map(|param| {
        let default = param
            .default
            .as_ref()
            .map(Value::to_string)
            .unwrap_or_default();
        let help = match &param.kind {
            ParamKind::Choice { values } => format!("{} [{}]", param.help, values.join(", ")),
            _ => param.help.clone(),
        };
        (format!("{}={default}", param.name), help)
    });
    let metrics = info
        .metrics
        .iter()
        .map(|metric| (metric.name.clone(), metric.help.clone()));
    let params = section("Parameters", params);
    let metrics = section("Metrics", metrics);
    format!("{}: {}\n{params}{metrics}", info.name, info.summary)
}

/// The result of a launch that was started by hand.
pub(super) fn measurement(info: &KernelInfo, values: &Params, measurement: &Measurement) -> String {
    let params = info.params.iter().map(|param| match &values[&param.name] {
        Value::Text(text) if text.contains('\n') => {
            format!(" {}=({} lines)", param.name, text.lines().count())
        }
        value => format!(" {}={value}", param.name),
    });
    let metrics = measurement.readings.iter().map(|reading| {
        let unit = info.metric(&reading.name).map_or("", |metric| &metric.unit);
        (reading.name.clone(), figures(reading, unit))
    });
    let checks = measurement.checks.iter().map(|check| {
        let verdict = if check.passed { "passed" } else { "FAILED" };
        (
            check.name.clone(),
            format!("{verdict}: {}", evidence(check)),
        )
    });
    let facts = measurement
        .facts
        .iter()
        .map(|(name, value)| (name.clone(), value.to_string()));
    let hosts = measurement.hosts.iter().map(|host| {
        (
            host.name.clone(),
            format!(
                "{} ranks on {} cores of {}",
                host.ranks, host.cores, host.cpu
            ),
        )
    });
    [
        format!("{}{}\n", info.name, params.collect::<String>()),
        section("Metrics", metrics),
        section("Checks", checks),
        section("Facts", facts),
        section("Set-up", hosts.chain(measurement.provenance.clone())),
    ]
    .concat()
}

/// A title and two aligned columns below it. It is empty if there are no rows.
fn section(title: &str, rows: impl Iterator<Item = (String, String)>) -> String {
    let rows: Vec<_> = rows.collect();
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else {
        return String::new();
    };
    let lines = rows
        .iter()
        .map(|(name, text)| format!("  {name:width$}  {text}\n"));
    format!("\n{title}:\n{}", lines.collect::<String>())
}

/// A reading's value, with its mean and its spread over ranks where they add something.
fn figures(reading: &Reading, unit: &str) -> String {
    let Some(value) = reading.value else {
        return "not finite".into();
    };
    let mut notes = Vec::new();
    if let Some(mean) = reading.mean.filter(|_| reading.samples.len() > 1) {
        notes.push(format!("mean {}", format_quantity(mean, unit)));
    }
    if let Some(spread) = reading.spread.filter(|spread| spread.min < spread.max) {
        let min = format_quantity(spread.min, unit);
        let max = format_quantity(spread.max, unit);
        notes.push(format!(
            "{min} on rank {} to {max} on rank {}",
            spread.min_rank, spread.max_rank
        ));
    }
    let value = format_quantity(value, unit);
    if notes.is_empty() {
        value
    } else {
        format!("{value}  ({})", notes.join("; "))
    }
}

/// What a check compared, with its figures.
pub(super) fn evidence(check: &Check) -> String {
    let detail = check.detail.clone().unwrap_or_default();
    let Some(expected) = check.expected else {
        return detail;
    };
    let observed = check
        .observed
        .map_or("no finite number".into(), |value| format!("{value:?}"));
    format!("{detail} (expected {expected:?}, observed {observed})")
}
