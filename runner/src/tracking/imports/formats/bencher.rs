//! The Bencher Metric Format: for each benchmark and each of its measures, a value.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::Document;
use crate::base::diagnostic::Diagnostic;
use crate::tracking::imports::intake::Intake;
use crate::tracking::imports::row::Row;

#[derive(Deserialize)]
struct Metric {
    value: f64,
}

pub fn read(text: &str, intake: &mut Intake) -> Result<(), Diagnostic> {
    let format = "the Bencher Metric Format";
    let document = Document { text, format };
    for (benchmark, measures) in document.parse::<BTreeMap<String, &RawValue>>(text)? {
        document.with_item(measures, |measures| {
            add_measures(&benchmark, measures, intake)
        })?;
    }
    Ok(())
}

fn add_measures(
    benchmark: &str,
    measures: BTreeMap<String, Metric>,
    intake: &mut Intake,
) -> Result<(), Diagnostic> {
    for (measure, metric) in measures {
        let (unit, better) = built_in(&measure).unzip();
        let unit = intake.defaults.unit(&measure, unit);
        let better = intake.defaults.better(&measure, better)?;
        intake.add(Row::new(
            benchmark,
            &measure,
            &unit,
            better,
            Some(metric.value),
        ))?;
    }
    Ok(())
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
