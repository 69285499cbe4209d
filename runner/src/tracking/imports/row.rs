//! One measurement from another tool, whatever format it came in.

use ranksweep_protocol::{Better, Params};
use serde::Serialize;

use crate::base::moment::Moment;
use crate::experiment::plan::Labels;

/// An imported experiment is recognised by a digest of its rows' JSON. So the names and the order
/// of these fields must stay, or a file that was imported before would be added again.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub at: Option<Moment>,
    pub labels: Labels,
    pub machine: Option<String>,
    pub benchmark: String,
    pub ranks: u32,
    pub variant: Option<String>,
    pub params: Params,
    pub metric: String,
    pub unit: String,
    #[serde(skip)]
    pub better: Better,
    /// `None` if it failed.
    pub value: Option<f64>,
}

impl Row {
    /// Makes a row. Times are converted to seconds, so that one series never mixes units.
    pub fn new(
        benchmark: &str,
        metric: &str,
        unit: &str,
        better: Better,
        value: Option<f64>,
    ) -> Self {
        let per_second = units_per_second(unit);
        Self {
            at: None,
            labels: Labels::new(),
            machine: None,
            benchmark: benchmark.into(),
            ranks: 0,
            variant: None,
            params: Params::new(),
            metric: metric.into(),
            unit: if per_second.is_some() { "s" } else { unit }.into(),
            better,
            value: value.map(|value| value / per_second.unwrap_or(1.0)),
        }
    }
}

fn units_per_second(unit: &str) -> Option<f64> {
    match unit {
        "sec" | "seconds" => Some(1.0),
        "ms" => Some(1e3),
        "us" | "µs" | "μs" => Some(1e6),
        "ns" => Some(1e9),
        _ => None,
    }
}
