//! What an imported experiment holds. Correcting and undoing are functions of this alone.

use std::collections::HashMap;

use ranksweep_protocol::Better;
use serde::{Deserialize, Serialize};

use super::row::Subject;
use crate::experiment::plan::Labels;

/// It is stored, so fields may only be added. Without runs, it stands for no experiment at all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub labels: Labels,
    /// The first metric of each benchmark is its primary one.
    pub runs: Vec<Run>,
}

/// What an experiment adds to one series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The key of its point.
    pub key: String,
    pub subject: Subject,
    pub metric: String,
    pub unit: String,
    pub better: Better,
    /// One for each launch. It has none if any of them failed.
    pub values: Vec<f64>,
}

/// What tells the series of one machine and track apart: a point's key, a metric and its unit.
pub type SeriesKey<'a> = (&'a str, &'a str, &'a str);

impl Run {
    pub fn series_key(&self) -> SeriesKey<'_> {
        (&self.key, &self.metric, &self.unit)
    }

    pub fn has_failed(&self) -> bool {
        self.values.is_empty()
    }

    /// Tells whether the two say the same of one series, in whatever order they list the launches.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let sorted = |values: &[f64]| {
            let mut values = values.to_vec();
            values.sort_by(f64::total_cmp);
            values
        };
        self.better == other.better
            && (self.values == other.values || sorted(&self.values) == sorted(&other.values))
    }
}

impl Content {
    pub fn runs_by_series(&self) -> HashMap<SeriesKey<'_>, &Run> {
        self.runs
            .iter()
            .map(|run| (run.series_key(), run))
            .collect()
    }

    /// Tells whether the two have the same labels and runs, in whatever order.
    pub fn says_the_same(&self, other: &Self) -> bool {
        let other_runs = other.runs_by_series();
        let is_in_other = |run: &Run| {
            let other_run = other_runs.get(&run.series_key());
            other_run.is_some_and(|other_run| run.says_the_same(other_run))
        };
        self.labels == other.labels
            && self.runs.len() == other.runs.len()
            && self.runs.iter().all(is_in_other)
    }

    /// Orders the runs as `model` has their metrics, so that each primary metric stays so.
    pub fn order_like(&mut self, model: &Self) {
        let mut places = HashMap::new();
        for (place, run) in model.runs.iter().enumerate() {
            places
                .entry((run.subject.benchmark.as_str(), run.metric.as_str()))
                .or_insert(place);
        }
        self.runs.sort_by_cached_key(|run| {
            let place = places.get(&(run.subject.benchmark.as_str(), run.metric.as_str()));
            place.copied().unwrap_or(usize::MAX)
        });
    }
}
