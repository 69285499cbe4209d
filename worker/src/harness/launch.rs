//! What a running kernel times its work with, and reports to.

use std::time::Instant;

use ranksweep_protocol::{Check, Host, KernelInfo, Measurement, Reading};

use super::fault::{self, Fault};
use super::samples::{median, summarise};
use crate::comm::{self, Comm, Reduction};
use crate::simd::{Level, Stores};

/// One rank's view of a launch.
///
/// Only rank 0's measurement is printed, so a method that is not collective records rank 0's value.
pub struct Launch {
    pub world: Comm,
    pub fault: Fault,
    measurement: Measurement,
}

impl Launch {
    pub(super) fn new(world: Comm, hosts: Vec<Host>, fault: Fault) -> Self {
        let measurement = Measurement {
            ranks: world.size() as u32,
            hosts,
            ..Default::default()
        };
        let mut launch = Self {
            world,
            fault,
            measurement,
        };
        launch.provenance("mpi_library", &comm::mpi_library());
        launch.provenance("worker_version", env!("CARGO_PKG_VERSION"));
        if let Some(setting) = world.first(fault::setting()) {
            launch.provenance("fault", &setting);
        }
        launch
    }

    /// Waits at a barrier, and returns the seconds that `work` then takes this rank. Collective.
    pub fn seconds_of(&self, work: impl FnOnce()) -> f64 {
        self.world.barrier();
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    }

    /// Reports a metric from this rank's seconds in each iteration, and returns its value. Collective.
    ///
    /// Each iteration takes as long as on its slowest rank, and the value is the median iteration.
    pub fn times(&mut self, metric: &str, seconds: &[f64]) -> f64 {
        let mut slowest = seconds.to_vec();
        self.world.all_reduce(&mut slowest, Reduction::Max);
        self.report_samples(metric, &slowest, median(seconds))
    }

    /// Like [`Self::times`], but each iteration takes the mean of the ranks' seconds. Collective.
    pub fn mean_times(&mut self, metric: &str, seconds: &[f64]) -> f64 {
        let ranks = self.world.size() as f64;
        let mut means: Vec<_> = seconds.iter().map(|seconds| seconds / ranks).collect();
        self.world.all_reduce(&mut means, Reduction::Sum);
        self.report_samples(metric, &means, median(seconds))
    }

    fn report_samples(&mut self, metric: &str, samples: &[f64], median_of_this_rank: f64) -> f64 {
        let reading = summarise(metric, samples, &self.world.all_gather(median_of_this_rank));
        let value = reading.value.unwrap_or(f64::NAN);
        self.measurement.readings.push(reading);
        value
    }

    /// Chooses the vector instructions that this rank is to use, and records them. Collective.
    pub fn simd(&mut self) -> Level {
        let level = Level::selected().unwrap_or_else(|error| comm::give_up(error));
        self.provenance("simd", level.name());
        level
    }

    /// Records the kind of store that this rank has chosen for its timed work. Collective.
    pub fn record_stores(&mut self, stores: Stores) {
        self.provenance("stores", stores.name());
    }

    /// Reports a metric that is one figure.
    pub fn value(&mut self, metric: &str, value: f64) {
        let value = value.is_finite().then_some(value);
        self.measurement.readings.push(Reading {
            name: metric.into(),
            value,
            ..Default::default()
        });
    }

    /// Records a check of `what`. It fails if any rank gives a `failure`, which says where. Collective.
    pub fn check(&mut self, name: &str, what: &str, failure: Option<String>) {
        let rank = self.world.rank();
        let failure = self
            .world
            .first(failure.map(|failure| format!("rank {rank}: {failure}")));
        self.measurement.checks.push(Check {
            name: name.into(),
            passed: failure.is_none(),
            expected: None,
            observed: None,
            tolerance: None,
            detail: Some(failure.unwrap_or_else(|| what.into())),
        });
    }

    /// Records a check that two figures agree on every rank. A NaN fails. Collective.
    pub fn check_close(
        &mut self,
        name: &str,
        what: &str,
        expected: f64,
        observed: f64,
        tolerance: f64,
    ) {
        let finite = |value: f64| value.is_finite().then_some(value);
        let passed = (observed - expected).abs() <= tolerance && tolerance.is_finite();
        let check_of_this_rank = Check {
            name: name.into(),
            passed,
            expected: finite(expected),
            observed: finite(observed),
            tolerance: finite(tolerance),
            detail: Some(what.into()),
        };
        let first_failed = self
            .world
            .first((!passed).then(|| check_of_this_rank.clone()));
        self.measurement
            .checks
            .push(first_failed.unwrap_or(check_of_this_rank));
    }

    pub fn fact(&mut self, name: &str, value: impl Into<serde_json::Value>) {
        self.measurement.facts.insert(name.into(), value.into());
    }

    /// Records part of the set-up. Where ranks differ, it lists every value that occurs. Collective.
    pub fn provenance(&mut self, name: &str, value: &str) {
        let mut values = self.world.share(&value.to_owned());
        values.sort();
        values.dedup();
        self.measurement
            .provenance
            .insert(name.into(), values.join(", "));
    }

    /// Returns the measurement, with its readings in the catalog's order.
    pub(super) fn finish(mut self, info: &KernelInfo) -> Measurement {
        let place_in_catalog = |reading: &Reading| {
            let position = info
                .metrics
                .iter()
                .position(|metric| metric.name == reading.name);
            position.unwrap_or_else(|| panic!("{} does not declare `{}`", info.name, reading.name))
        };
        self.measurement
            .readings
            .sort_by_cached_key(place_in_catalog);
        assert_eq!(
            self.measurement.readings.first().map(place_in_catalog),
            Some(0),
            "`time` is reported"
        );
        assert!(
            !self.measurement.checks.is_empty(),
            "every launch is checked"
        );
        self.measurement
    }
}
