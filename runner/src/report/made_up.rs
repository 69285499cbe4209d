//! Measurements that no launch gave, for the tests and simulations that drive the real decisions.

use ranksweep_protocol::Better;

use super::results::MeasuredPoint;
use super::types::MetricReport;
use crate::base::state::State;
use crate::experiment::plan::Point;

impl MeasuredPoint {
    /// A point with one launch for each of `times`, as its metric `time`. It has no median yet.
    pub fn made_up(point: Point, state: State, times: &[f64]) -> Self {
        let time = MetricReport {
            unit: "s".into(),
            better: Better::Lower,
            median: None,
            low: None,
            high: None,
            values: times.into(),
            reason: None,
        };
        Self {
            label: point.key.clone(),
            point: Box::new(point),
            machine: "local".into(),
            hosts: Vec::new(),
            state,
            launches: times.len() as u32,
            search_launches: 0,
            failed_launches: 0,
            error: None,
            provenance: None,
            primary_metric: "time".into(),
            noisy: false,
            metrics: [("time".into(), time)].into(),
            checks: Vec::new(),
            facts: Default::default(),
            profiles: Default::default(),
        }
    }
}
