//! What a point's launches add up to. It is stored with each result, so reports read no launches.

use std::collections::BTreeMap;

use ranksweep_protocol::{Check, MetricInfo};
use serde::{Deserialize, Serialize};

use super::{MetricReport, PointReport};
use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, label};
use crate::launch::outcome::Outcome;
use crate::stats::{LAUNCHES_FOR_INTERVAL, spread, summarize};

/// A point is noisy once its launches scatter by more than this share of their median.
const NOISY: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub passed: u32,
    pub failed: u32,
    /// The first failure.
    pub error: Option<String>,
    pub hosts: Vec<String>,
    pub oversubscribed: bool,
    /// By metric, one for each launch that passed.
    pub values: BTreeMap<String, Vec<f64>>,
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
    /// Seconds, over all launches.
    pub wall: f64,
}

impl Tally {
    pub fn add(&mut self, outcome: &Outcome) {
        let found = &outcome.measurement;
        if self.failed == 0 {
            (self.checks, self.facts) = (found.checks.clone(), found.facts.clone());
        }
        for host in &found.hosts {
            if !self.hosts.contains(&host.name) {
                self.hosts.push(host.name.clone());
            }
        }
        self.oversubscribed |= outcome.oversubscribed;
        self.wall += outcome.wall;
        if let Some(failure) = &outcome.failure {
            self.failed += 1;
            self.error.get_or_insert_with(|| failure.clone());
            return;
        }
        self.passed += 1;
        for reading in &found.readings {
            self.values
                .entry(reading.name.clone())
                .or_default()
                .extend(reading.value);
        }
    }

    pub fn mean_wall(&self) -> Option<f64> {
        Some(self.wall / f64::from(self.passed + self.failed)).filter(|&wall| wall > 0.0)
    }

    /// `planned` counts the point's launches, and `experiment` is its experiment's state.
    pub fn report(
        mut self,
        outline: &Outline,
        mut point: Point,
        machine: String,
        planned: u32,
        experiment: State,
    ) -> PointReport {
        let state = match self.passed {
            _ if self.failed > 0 => State::Failed,
            passed if passed >= planned => State::Passed,
            _ if experiment.is_final() => State::Cancelled,
            0 => State::Queued,
            _ => State::Running,
        };
        let infos = outline
            .kernel(&point.kernel)
            .map_or(&[][..], |kernel| &kernel.metrics);
        let mut metrics = BTreeMap::new();
        for (index, info) in infos.iter().enumerate() {
            if let Some(values) = self
                .values
                .remove(&info.name)
                .or((index == 0).then(Vec::new))
            {
                metrics.insert(
                    info.name.clone(),
                    MetricReport::new(info, values, self.error.as_deref()),
                );
            }
        }
        let primary_metric = infos
            .first()
            .map(|info| info.name.clone())
            .unwrap_or_default();
        let scatter = metrics
            .get(&primary_metric)
            .and_then(|metric| Some(spread(&metric.values)? / metric.median?.abs()));
        point.oversubscribed |= self.oversubscribed;
        PointReport {
            label: label(outline, &point),
            point,
            machine,
            hosts: self.hosts,
            state,
            launches: self.passed,
            failed_launches: self.failed,
            error: self.error,
            provenance: None,
            primary_metric,
            noisy: self.passed >= 3 && scatter.is_some_and(|scatter| scatter > NOISY),
            metrics,
            checks: self.checks,
            facts: self.facts,
            scaling: None,
            ceiling: None,
            outlier: None,
        }
    }
}

impl MetricReport {
    /// A point with a `failure` has no median: one wrong answer among ten is a wrong answer.
    fn new(info: &MetricInfo, values: Vec<f64>, failure: Option<&str>) -> Self {
        let summary = summarize(&values).filter(|_| failure.is_none());
        let (low, high) = summary.and_then(|summary| summary.interval).unzip();
        let reason = match (failure, summary) {
            (Some(failure), _) => Some(format!("a launch failed: {failure}")),
            (_, None) => Some("no launch has finished".into()),
            _ => low
                .is_none()
                .then(|| format!("an interval needs {LAUNCHES_FOR_INTERVAL} launches")),
        };
        Self {
            unit: info.unit.clone(),
            better: info.better,
            median: summary.map(|summary| summary.median),
            low,
            high,
            values,
            reason,
        }
    }

    /// Its values, unless they cannot be trusted.
    pub fn trusted(&self) -> &[f64] {
        if self.median.is_some() {
            &self.values
        } else {
            &[]
        }
    }
}
