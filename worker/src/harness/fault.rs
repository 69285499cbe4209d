//! Faults that tests inject into a real launch, to show that checks fail and protocols hold.
//!
//! `RANKSWEEP_FAULT=NAME@RANK` strikes one rank, and `NAME` alone every rank. Kernels name their
//! own faults and ask for them outside their timed loops. A launch with one says so in its provenance.
//!
//! `RANKSWEEP_FAULT_AT=PARAMETER=VALUE` spares the points that have another value.

use std::time::Duration;

use ranksweep_protocol::{Params, arguments};

use crate::random::Random;

const VARIABLE: &str = "RANKSWEEP_FAULT";
const POINT_VARIABLE: &str = "RANKSWEEP_FAULT_AT";

pub(super) fn setting() -> Option<String> {
    std::env::var(VARIABLE)
        .ok()
        .filter(|setting| !setting.is_empty())
}

/// The fault that strikes this rank, if any.
#[derive(Clone)]
pub struct Fault {
    name: Option<String>,
    rank: usize,
}

impl Fault {
    pub(super) fn for_point(values: &Params, rank: usize) -> Self {
        let is_spared = std::env::var(POINT_VARIABLE)
            .is_ok_and(|assignment| !arguments::encode(values).contains(&assignment));
        let setting = setting().filter(|_| !is_spared);
        let name = setting.and_then(|setting| match setting.split_once('@') {
            Some((name, target)) => (target.parse() == Ok(rank)).then(|| name.into()),
            None => Some(setting),
        });
        Self { name, rank }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    /// Does not return if the fault is `panic`, `abort` or `hang`.
    pub(super) fn stop_this_rank(&self) {
        match self.name.as_deref() {
            Some("panic") => panic!("rank {} was made to panic", self.rank),
            Some("abort") => std::process::abort(),
            Some("hang") => std::thread::sleep(Duration::MAX),
            _ => {}
        }
    }

    /// Spoils a correct result if the fault is `value` or `nan`, and otherwise returns it as it is.
    pub fn corrupt(&self, correct: f64) -> f64 {
        match self.name.as_deref() {
            Some("value") => correct + 1.0,
            Some("nan") => f64::NAN,
            _ => correct,
        }
    }

    /// The pauses that the fault `delay` makes. With any other fault, or none, they do nothing.
    pub fn delays(&self) -> Delays {
        Delays(self.is("delay").then(|| Random::keyed(0, self.rank as u64)))
    }
}

pub struct Delays(Option<Random>);

impl Delays {
    /// Now and then, holds this rank up for long enough that the others run ahead.
    #[inline]
    pub fn pause(&mut self) {
        let Some(bits) = self.0.as_mut().map(Random::bits) else {
            return;
        };
        if bits.is_multiple_of(32) {
            std::thread::sleep(Duration::from_micros((bits >> 8) % 200));
        }
    }
}
