//! What a point's launches add up to. It is stored with each result, so reports read no launches.

use std::collections::BTreeMap;

use ranksweep_protocol::Check;
use serde::{Deserialize, Serialize};

use crate::launch::outcome::{Outcome, PLACEMENT};

/// It is stored, so fields may only be added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub passed: u32,
    pub failed: u32,
    /// The first failure.
    pub error: Option<String>,
    pub hosts: Vec<String>,
    pub oversubscribed: bool,
    /// How many launches have each mark for ranks that did not run as planned.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub placement_marks: BTreeMap<String, u32>,
    /// For each metric, one value for each launch that passed.
    pub values: BTreeMap<String, Vec<f64>>,
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
    /// The seconds that all its launches took.
    pub wall: f64,
    /// The distinct notes of its launches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Tally {
    /// Counts a launch. The checks and facts stay those of the first failure, once there is one.
    pub fn add(&mut self, outcome: &Outcome) {
        let measurement = &outcome.measurement;
        if self.failed == 0 {
            self.checks = measurement.checks.clone();
            self.facts = measurement.facts.clone();
        }
        for host in &measurement.hosts {
            if !self.hosts.contains(&host.name) {
                self.hosts.push(host.name.clone());
            }
        }
        for note in &outcome.notes {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
        self.oversubscribed |= outcome.oversubscribed;
        if let Some(mark) = outcome.provenance.get(PLACEMENT) {
            *self.placement_marks.entry(mark.clone()).or_default() += 1;
        }
        self.wall += outcome.wall;
        if let Some(failure) = &outcome.failure {
            self.failed += 1;
            self.error.get_or_insert_with(|| failure.clone());
            return;
        }
        self.passed += 1;
        for reading in &measurement.readings {
            self.values
                .entry(reading.name.clone())
                .or_default()
                .extend(reading.value);
        }
    }

    /// The seconds that a launch takes on average, if any has been timed.
    pub fn mean_wall(&self) -> Option<f64> {
        Some(self.wall / f64::from(self.passed + self.failed)).filter(|&wall| wall > 0.0)
    }
}
