//! The JSON of other benchmarking tools.

use std::collections::BTreeMap;

use ranksweep_protocol::Better;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{ImportOptions, Row, direction};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::clip;

fn parse<T: DeserializeOwned>(text: &str, what: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("this is not {what}: {error}")).on_line(error.line().max(1))
    })
}

/// From `hyperfine --export-json`.
pub fn hyperfine(text: &str) -> Result<Vec<Row>, Diagnostic> {
    #[derive(Deserialize)]
    struct Export {
        results: Vec<Timed>,
    }
    #[derive(Deserialize)]
    struct Timed {
        command: String,
        times: Vec<f64>,
        #[serde(default)]
        exit_codes: Vec<Option<i32>>,
    }
    let mut rows = Vec::new();
    for result in parse::<Export>(text, "hyperfine's JSON")?.results {
        let name = clip(&result.command, limits::NAME_CHARS - 1);
        // Quick commands are run thousands of times; an even choice of those stands for them.
        let stride = result
            .times
            .len()
            .div_ceil(limits::LAUNCHES_PER_POINT as usize)
            .max(1);
        let passed = result.exit_codes.iter().all(|code| *code == Some(0));
        rows.extend(
            result
                .times
                .iter()
                .step_by(stride)
                .map(|&time| Row::new(&name, "time", "s", Better::Lower, passed.then_some(time))),
        );
    }
    Ok(rows)
}

/// The Bencher Metric Format: benchmark, then measure, then its value.
pub fn bencher(text: &str, options: &ImportOptions) -> Result<Vec<Row>, Diagnostic> {
    #[derive(Deserialize)]
    struct Metric {
        value: f64,
    }
    let mut rows = Vec::new();
    for (benchmark, measures) in
        parse::<BTreeMap<String, BTreeMap<String, Metric>>>(text, "the Bencher Metric Format")?
    {
        for (measure, metric) in measures {
            // Bencher defines the units of its built-in measures.
            let (unit, better) = match measure.as_str() {
                "latency" => ("ns", Better::Lower),
                "build-time" => ("s", Better::Lower),
                "file-size" => ("B", Better::Lower),
                "throughput" => ("op/s", Better::Higher),
                _ => {
                    let better = direction(options.better.as_deref());
                    (
                        options.unit.as_deref().unwrap_or_default(),
                        better.map_err(|why| {
                            Diagnostic::new(format!("`{measure}` of `{benchmark}`: {why}"))
                        })?,
                    )
                }
            };
            rows.push(Row::new(
                &benchmark,
                &measure,
                unit,
                better,
                Some(metric.value),
            ));
        }
    }
    Ok(rows)
}
