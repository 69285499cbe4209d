//! What a point's launches add up to. It is stored with each result, so reports read no launches.

use std::collections::BTreeMap;

use ranksweep_protocol::{Check, Reading};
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
    /// For an optional metric, the places among those launches of the ones that did not give it.
    /// Only the gaps before its latest value are listed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gaps: BTreeMap<String, Vec<u32>>,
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
        for reading in &measurement.readings {
            self.add_reading(reading);
        }
        self.passed += 1;
    }

    /// Adds a reading of the launch that follows those that have passed so far.
    fn add_reading(&mut self, reading: &Reading) {
        let values = self.values.entry(reading.name.clone()).or_default();
        let Some(value) = reading.value else {
            return;
        };
        let known_gaps = self.gaps.get(&reading.name).map_or(0, Vec::len);
        let new_gaps = (values.len() + known_gaps) as u32..self.passed;
        if !new_gaps.is_empty() {
            let gaps = self.gaps.entry(reading.name.clone()).or_default();
            gaps.extend(new_gaps);
        }
        values.push(value);
    }

    /// Gives each metric's values, without those of the first `launches` that passed.
    pub fn take_values_after(&mut self, launches: u32) -> BTreeMap<String, Vec<f64>> {
        for (metric, values) in &mut self.values {
            let gaps = self.gaps.get(metric).into_iter().flatten();
            let early_gaps = gaps.filter(|&&place| place < launches).count();
            values.drain(..values.len().min(launches as usize - early_gaps));
        }
        std::mem::take(&mut self.values)
    }

    /// The seconds that a launch takes on average, if any has been timed.
    pub fn mean_wall(&self) -> Option<f64> {
        Some(self.wall / f64::from(self.passed + self.failed)).filter(|&wall| wall > 0.0)
    }
}
