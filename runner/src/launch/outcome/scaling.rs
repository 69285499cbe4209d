//! Brings a printed number into its metric's unit.

use ranksweep_protocol::Reading;

use super::findings::{Findings, NumberFault};
use crate::experiment::settings::{Program, Scale};

pub fn scale_reading(mut reading: Reading, scale: &Scale, findings: &Findings) -> Reading {
    let factor = factor_of(scale, findings);
    let figures = reading.value.iter_mut().chain(&mut reading.mean);
    for figure in figures.chain(&mut reading.samples) {
        *figure = scaled(*figure, factor);
    }
    if let Some(spread) = &mut reading.spread {
        for figure in [&mut spread.min, &mut spread.mean, &mut spread.max] {
            *figure = scaled(*figure, factor);
        }
    }
    reading
}

/// Scales what a row holds for one of a program's metrics.
pub fn scale_cell(
    printed: f64,
    metric: &str,
    program: &Program,
    findings: &Findings,
) -> Result<f64, NumberFault> {
    let source = program.metrics.iter().find(|source| source.name == metric);
    let value = scaled(
        printed,
        source.and_then(|source| factor_of(&source.scale, findings)),
    );
    if value.is_finite() {
        Ok(value)
    } else {
        Err(NumberFault::NotANumber(value.to_string()))
    }
}

/// The factor that holds for a launch, if its numbers are scaled at all.
fn factor_of(scale: &Scale, findings: &Findings) -> Option<f64> {
    let mut exceptions = scale.exceptions.iter();
    let exception = exceptions.find(|(statement, _)| findings.quote(statement).is_some());
    exception.map(|(_, factor)| *factor).or(scale.factor)
}

/// Multiplies, and rounds to 15 digits, so that 0.43 µs is exactly what a limit of 0.43 µs is.
fn scaled(value: f64, factor: Option<f64>) -> f64 {
    let Some(factor) = factor else {
        return value;
    };
    let product = value * factor;
    format!("{product:.14e}").parse().unwrap_or(product)
}
