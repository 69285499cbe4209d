//! Reads a program's metrics and checks from what it wrote.

use ranksweep_protocol::{Check, Measurement, Reading};
use regex::RegexBuilder;

use super::Evidence;
use crate::base::text::clip;
use crate::experiment::settings::{MetricSource, Program, Take, WALL_TIME};
use crate::stats::median;

/// The most matches that are kept as samples.
const SAMPLES: usize = 1000;

/// Completes `measurement`, and says what is wrong with the first metric that cannot be had.
pub fn read(
    program: &Program,
    evidence: &Evidence,
    log: &str,
    measurement: &mut Measurement,
) -> Option<String> {
    let text_of = |file: &Option<String>| match file {
        Some(name) => evidence
            .files
            .get(name)
            .map(String::as_str)
            .ok_or_else(|| format!("it left no file `{name}`")),
        None => Ok(log),
    };
    if let Some(expected) = &program.expect {
        let place = program.expect_file.as_deref().unwrap_or("the output");
        let passed = text_of(&program.expect_file).is_ok_and(|text| text.contains(expected));
        let detail = format!(
            "{place} {} {expected:?}",
            if passed { "has" } else { "lacks" }
        );
        measurement.checks.push(Check {
            name: "expect".into(),
            passed,
            expected: None,
            observed: None,
            tolerance: None,
            detail: Some(detail),
        });
    }
    measurement.checks.extend(evidence.verified.clone());

    let recorded = std::mem::take(&mut measurement.readings);
    let mut missing = None;
    for source in &program.metrics {
        let reading = match &source.pattern {
            Some(pattern) => text_of(&source.file).and_then(|text| matched(source, pattern, text)),
            None => recorded
                .iter()
                .find(|reading| reading.name == source.name)
                .cloned()
                .ok_or("it printed no record of it".into()),
        };
        match reading {
            Ok(reading) => measurement.readings.push(reading),
            Err(why) => {
                _ = missing.get_or_insert(format!("its metric `{}` is missing: {why}", source.name))
            }
        }
    }
    measurement.readings.push(Reading {
        name: WALL_TIME.into(),
        value: Some(evidence.wall),
        ..Reading::default()
    });
    missing
}

fn matched(source: &MetricSource, pattern: &str, text: &str) -> Result<Reading, String> {
    let regex = RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| error.to_string())?;
    let number = |found: regex::Captures| {
        let word = found.get(1).map_or("", |group| group.as_str().trim());
        // Fortran writes 1.5D+03.
        let value = word
            .replace(['D', 'd'], "e")
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite());
        value.ok_or_else(|| {
            format!(
                "it printed `{}`, which is not a finite number",
                clip(word, 40)
            )
        })
    };
    let mut samples: Vec<f64> = regex
        .captures_iter(text)
        .map(number)
        .collect::<Result<_, _>>()?;
    let value = match source.take {
        Take::Last => samples.last().copied(),
        Take::First => samples.first().copied(),
        Take::Median => median(&samples),
        Take::Min => samples.iter().copied().reduce(f64::min),
        Take::Max => samples.iter().copied().reduce(f64::max),
    };
    let value = value.ok_or_else(|| {
        format!(
            "nothing in {} matches '{pattern}'",
            source.file.as_deref().unwrap_or("the output")
        )
    })?;
    samples.truncate(SAMPLES);
    Ok(Reading {
        name: source.name.clone(),
        value: Some(value),
        samples,
        ..Reading::default()
    })
}
