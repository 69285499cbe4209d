//! What a running kernel times its work with, and reports to.

use std::time::Instant;

use ranksweep_protocol::{Check, Host, KernelInfo, Measurement, Reading};

use super::fault::{self, Fault};
use super::samples::{median, summarise};
use crate::comm::{self, Comm, Reduction};
use crate::simd::Level;

/// One rank's view of a launch. What is not collective counts as rank 0 gives it.
pub struct Launch {
    pub world: Comm,
    pub fault: Fault,
    measurement: Measurement,
}

impl Launch {
    pub(super) fn new(world: Comm, hosts: Vec<Host>) -> Self {
        let measurement = Measurement {
            ranks: world.size() as u32,
            hosts,
            ..Default::default()
        };
        let mut launch = Self {
            world,
            fault: Fault::for_rank(world.rank()),
            measurement,
        };
        launch.provenance("mpi_library", &comm::mpi_library());
        launch.provenance("worker_version", env!("CARGO_PKG_VERSION"));
        if let Some(setting) = world.first(fault::setting()) {
            launch.provenance("fault", &setting);
        }
        launch
    }

    /// Collective. The seconds that `work` takes this rank, after a barrier, and its result.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> (f64, T) {
        self.world.barrier();
        let start = Instant::now();
        let result = work();
        (start.elapsed().as_secs_f64(), result)
    }

    /// Collective. Reports a metric from this rank's seconds in each iteration.
    ///
    /// An iteration counts as on its slowest rank. Returns the median of those.
    pub fn times(&mut self, metric: &str, seconds: &[f64]) -> f64 {
        let mut slowest = seconds.to_vec();
        self.world.all_reduce(&mut slowest, Reduction::Max);
        let reading = summarise(metric, &slowest, &self.world.all_gather(median(seconds)));
        let value = reading.value.unwrap_or(f64::NAN);
        self.measurement.readings.push(reading);
        value
    }

    /// Collective. The vector instructions that every rank is to use.
    pub fn simd(&mut self) -> Level {
        let level = Level::selected().unwrap_or_else(|message| panic!("{message}"));
        self.provenance("simd", level.name());
        level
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

    /// Collective. A check of `what`, which fails if any rank says where it went wrong.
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

    /// Collective. A check that two figures agree on every rank. A NaN fails.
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
        let own = Check {
            name: name.into(),
            passed,
            expected: finite(expected),
            observed: finite(observed),
            tolerance: finite(tolerance),
            detail: Some(what.into()),
        };
        let failed = self.world.first((!passed).then(|| own.clone()));
        self.measurement.checks.push(failed.unwrap_or(own));
    }

    pub fn fact(&mut self, name: &str, value: impl Into<serde_json::Value>) {
        self.measurement.facts.insert(name.into(), value.into());
    }

    /// Collective. Records part of the set-up; where ranks differ, every value that occurs.
    pub fn provenance(&mut self, name: &str, value: &str) {
        let mut values = self.world.share(&value.to_owned());
        values.sort();
        values.dedup();
        self.measurement
            .provenance
            .insert(name.into(), values.join(", "));
    }

    /// The measurement, with its readings in the catalog's order.
    pub(super) fn finish(mut self, info: &KernelInfo) -> Measurement {
        let place = |reading: &Reading| {
            let found = info
                .metrics
                .iter()
                .position(|metric| metric.name == reading.name);
            found.unwrap_or_else(|| panic!("{} does not declare `{}`", info.name, reading.name))
        };
        self.measurement.readings.sort_by_cached_key(place);
        assert_eq!(
            self.measurement.readings.first().map(place),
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
