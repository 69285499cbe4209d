//! Judges what a launch left behind: passed with a measurement, or failed with a reason.

use std::collections::BTreeMap;

use jiff::Timestamp;
use ranksweep_protocol::Measurement;
use serde::{Deserialize, Serialize};

/// Settings and surroundings that could explain a difference, by name.
pub type Provenance = BTreeMap<String, String>;

/// The provenance entry that holds the SHA-256 of the launched binary.
pub const BINARY_HASH: &str = "binary_sha256";

/// A finished launch, ready to be stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Why it failed, in a sentence. Its readings then count for nothing.
    pub failure: Option<String>,
    /// As much as it reported. Every reading of a passed launch has a finite value.
    pub measurement: Measurement,
    pub started_at: Timestamp,
    /// Seconds from starting the launcher to its exit.
    pub wall: f64,
    /// A shell command that reproduces it.
    pub command: String,
    /// All that stays the same from launch to launch, the measurement's own included.
    pub provenance: Provenance,
    pub oversubscribed: bool,
    /// Bounded output, without the result records.
    pub log: String,
    /// For a program, what judging it again needs beside the log. Opaque to the store.
    pub evidence: Option<serde_json::Value>,
}
