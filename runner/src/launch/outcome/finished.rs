//! A launch that has ended, as it is stored.

use ranksweep_protocol::Measurement;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::provenance::Provenance;
use crate::base::moment::Moment;

/// A finished launch, ready to be stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Why it failed, in a sentence. Its readings then count for nothing.
    pub failure: Option<String>,
    /// As much as it reported. Every reading of a passed launch has a finite value.
    pub measurement: Measurement,
    pub started_at: Moment,
    /// Seconds from starting the launcher to its exit.
    pub wall: f64,
    /// A shell command that reproduces it.
    pub command: String,
    /// All that stays the same from launch to launch, the measurement's own included.
    pub provenance: Provenance,
    pub oversubscribed: bool,
    /// Bounded output, without the result records.
    pub log: String,
    /// For a program, what judging it again needs beside the log.
    pub evidence: Option<Evidence>,
}

impl Outcome {
    /// A launch that could not be started.
    pub fn refused(failure: impl Into<String>, at: Moment) -> Self {
        Self {
            failure: Some(failure.into()),
            started_at: at,
            ..Self::default()
        }
    }
}
