//! What the worker prints for people: help, results and the pieces of messages.

use ranksweep_protocol::{Check, KernelInfo, Measurement, ParamKind, Params, Reading, Value};

use super::Entry;

const USAGE: &str = "\
Runs one MPI benchmark kernel, checks its result and prints its timings.

Usage:
  mpirun -n RANKS ranksweep-worker KERNEL [NAME=VALUE]...
  ranksweep-worker KERNEL --help    List a kernel's parameters and metrics
  ranksweep-worker --version

NAME=@FILE reads a text parameter from a file.
Exit status: 0 fine; 1 a check failed; 2 bad input.

For ranksweep:
  ranksweep-worker catalog          Describe the kernels, as JSON
  ranksweep-worker assess           Validate the points on stdin
  ranksweep-worker --records ...    Print results as records
";

/// Help on the kernel that `words` name, or on the worker.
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
    let (params, metrics) = (section("Parameters", params), section("Metrics", metrics));
    format!("{}: {}\n{params}{metrics}", info.name, info.summary)
}

pub(super) fn measurement(info: &KernelInfo, values: &Params, found: &Measurement) -> String {
    let params = info.params.iter().map(|param| match &values[&param.name] {
        Value::Text(text) if text.contains('\n') => {
            format!(" {}=({} lines)", param.name, text.lines().count())
        }
        value => format!(" {}={value}", param.name),
    });
    let metrics = found.readings.iter().map(|reading| {
        let unit = info.metric(&reading.name).map_or("", |metric| &metric.unit);
        (reading.name.clone(), figures(reading, unit))
    });
    let checks = found.checks.iter().map(|check| {
        let verdict = if check.passed { "passed" } else { "FAILED" };
        (
            check.name.clone(),
            format!("{verdict}: {}", evidence(check)),
        )
    });
    let facts = found
        .facts
        .iter()
        .map(|(name, value)| (name.clone(), value.to_string()));
    let hosts = found.hosts.iter().map(|host| {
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
        section("Set-up", hosts.chain(found.provenance.clone())),
    ]
    .concat()
}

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

fn figures(reading: &Reading, unit: &str) -> String {
    let Some(value) = reading.value else {
        return "not finite".into();
    };
    let mut notes = Vec::new();
    if let (Some(mean), 2..) = (reading.mean, reading.samples.len()) {
        notes.push(format!("mean {}", quantity(mean, unit)));
    }
    if let Some(spread) = reading.spread.filter(|spread| spread.min < spread.max) {
        let (min, max) = (quantity(spread.min, unit), quantity(spread.max, unit));
        notes.push(format!(
            "{min} on rank {} to {max} on rank {}",
            spread.min_rank, spread.max_rank
        ));
    }
    let value = quantity(value, unit);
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

/// Four digits, with an SI prefix on the unit.
fn quantity(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 9] = ["n", "µ", "m", "", "k", "M", "G", "T", "P"];
    let plain = unit.is_empty() || value == 0.0;
    let thousands = if plain {
        0.0
    } else {
        (value.abs().log10() / 3.0).floor()
    };
    let thousands = thousands.clamp(-3.0, if unit == "s" { 0.0 } else { 5.0 });
    let scaled = value / 1000f64.powf(thousands);
    let decimals = (3.0 - scaled.abs().max(1.0).log10().floor()) as usize;
    format!(
        "{scaled:.decimals$} {}{unit}",
        PREFIXES[(thousands + 3.0) as usize]
    )
    .trim_end()
    .into()
}

pub fn bytes(count: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = count.max(1).ilog(1024);
    format!(
        "{:.1} {}",
        count as f64 / 1024f64.powi(power as i32),
        UNITS[power as usize]
    )
}

/// The end of a message about an unknown name.
pub(super) fn suggestion(closest: Option<&str>, names: &[&str]) -> String {
    match closest {
        Some(name) => format!("; did you mean `{name}`?"),
        None => format!("; choose from {}", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_have_four_digits_and_a_prefix() {
        assert_eq!(quantity(0.000_123_456, "s"), "123.5 µs");
        assert_eq!(quantity(4000.0, "s"), "4000 s");
        assert_eq!(quantity(3.2e10, "B/s"), "32.00 GB/s");
        assert_eq!(quantity(1.0071, ""), "1.007");
        assert_eq!(quantity(0.0, "s"), "0.000 s");
        assert_eq!(bytes(3 << 29), "1.5 GiB");
    }
}
