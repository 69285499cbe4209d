//! Turns what was found in a program's output into its metrics and checks.

use itertools::Itertools;
use ranksweep_protocol::{Check, Measurement, Reading};

use super::evidence::Evidence;
use super::findings::{FileFault, Findings, NumberFault, NumberQuery};
use super::scaling::scale_reading;
use crate::experiment::settings::{MetricSource, Program, WALL_TIME};

/// A pattern that matches this many different values may well be reading a table.
const MANY_VALUES: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum MissingMetric {
    /// The launch printed nothing for it, which an optional metric allows.
    #[error("its metric `{name}` is missing: {cause}")]
    Absent { name: String, cause: String },
    #[error("its metric `{name}` is missing: {fault}")]
    Unreadable { name: String, fault: String },
    #[error("it printed none of its metrics")]
    All,
}

/// Gives a measurement the program's checks, and replaces its readings by the program's metrics.
///
/// It adds all that can be had, and then names the first metric that cannot.
pub fn complete(
    measurement: &mut Measurement,
    program: &Program,
    evidence: &Evidence,
) -> Result<(), MissingMetric> {
    let nothing = Findings::default();
    let findings = evidence.findings.as_ref().unwrap_or(&nothing);
    measurement.checks.extend(expect_check(program, findings));
    measurement.checks.extend(evidence.verified.clone());

    let recorded = std::mem::take(&mut measurement.readings);
    let mut first_missing = None;
    let of_rows = program.rows.as_ref().map_or(&[][..], |rows| &rows.metrics);
    let sources = program.metrics.iter();
    for source in sources.filter(|source| !of_rows.contains(&source.name)) {
        let reading = match NumberQuery::of(program, &source.name) {
            Some(query) => from_pattern(source, &query, findings),
            None => from_records(source, &recorded),
        };
        match reading {
            Ok(reading) => {
                measurement
                    .readings
                    .push(scale_reading(reading, &source.scale, findings))
            }
            Err(MissingMetric::Absent { .. }) if source.optional => {}
            Err(missing) => first_missing = first_missing.or(Some(missing)),
        }
    }
    if measurement.readings.is_empty() && !program.metrics.is_empty() && of_rows.is_empty() {
        first_missing.get_or_insert(MissingMetric::All);
    }
    measurement.readings.push(Reading {
        name: WALL_TIME.into(),
        value: Some(evidence.wall),
        ..Reading::default()
    });
    first_missing.map_or(Ok(()), Err)
}

/// Tells of each metric that keeps only the last of many values, without having been asked to.
pub fn notes_on_many_matches(program: &Program, measurement: &Measurement) -> Vec<String> {
    let has_many_values = |source: &&MetricSource| {
        let mut readings = measurement.readings.iter();
        let reading = readings.find(|reading| reading.name == source.name);
        let samples = reading.iter().flat_map(|reading| &reading.samples);
        let mut distinct = samples.unique_by(|sample| sample.to_bits());
        distinct.nth(MANY_VALUES - 1).is_some()
    };
    let note = |source: &MetricSource| {
        format!(
            "The pattern of metric `{}` of `{}` matches many different values, and only the last \
             counts. If the program prints a table, read it with `rows`; otherwise set `take`.",
            source.name, program.info.name
        )
    };
    let sources = program.metrics.iter();
    sources
        .filter(|source| source.pattern.is_some() && source.is_take_implied)
        .filter(has_many_values)
        .map(note)
        .collect()
}

/// A check that has a verdict and an explanation, but no figures.
pub fn plain_check(name: &str, passed: bool, detail: String) -> Check {
    Check {
        name: name.into(),
        passed,
        expected: None,
        observed: None,
        tolerance: None,
        detail: Some(detail),
    }
}

fn expect_check(program: &Program, findings: &Findings) -> Option<Check> {
    let first_phrase = program.expect.first()?;
    let file = program.expect_file.as_deref();
    let place = file.unwrap_or("the output");
    let (passed, detail) = match findings.of(file) {
        Ok(text) => {
            let quoted = |phrase| format!("{phrase:?}");
            let phrases = program.expect.iter();
            let lacking = phrases.clone().filter(|phrase| !text.has_phrase(phrase));
            match lacking.map(quoted).join(" and ") {
                lacking if lacking.is_empty() => (
                    true,
                    format!("{place} has {}", phrases.map(quoted).join(" and ")),
                ),
                lacking => (false, format!("{place} lacks {lacking}")),
            }
        }
        Err(fault) => {
            let cause = fault.describe(place);
            (false, format!("{place} lacks {first_phrase:?}: {cause}"))
        }
    };
    Some(plain_check("expect", passed, detail))
}

fn from_pattern(
    source: &MetricSource,
    query: &NumberQuery,
    findings: &Findings,
) -> Result<Reading, MissingMetric> {
    let missing = |cause| MissingMetric::Absent {
        name: source.name.clone(),
        cause,
    };
    let unreadable = |fault| MissingMetric::Unreadable {
        name: source.name.clone(),
        fault,
    };
    let file = source.file.as_deref();
    let place = file.unwrap_or("the output");
    let text = findings.of(file).map_err(|fault| match fault {
        FileFault::Missing => missing(fault.describe(place)),
        _ => unreadable(fault.describe(place)),
    })?;
    match text.number(query).map(|finding| &finding.matches) {
        Some(Ok(matches)) => Ok(Reading {
            name: source.name.clone(),
            value: Some(matches.value),
            samples: matches.samples.clone(),
            ..Reading::default()
        }),
        None | Some(Err(NumberFault::NoMatch)) => {
            let pattern = &query.pattern;
            Err(missing(format!("nothing in {place} matches '{pattern}'")))
        }
        Some(Err(fault)) => Err(unreadable(fault.to_string())),
    }
}

fn from_records(source: &MetricSource, recorded: &[Reading]) -> Result<Reading, MissingMetric> {
    let reading = recorded.iter().find(|reading| reading.name == source.name);
    reading.cloned().ok_or_else(|| MissingMetric::Absent {
        name: source.name.clone(),
        cause: "it printed no record of it".into(),
    })
}
