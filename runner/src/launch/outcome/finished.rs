//! A launch that has ended, as it is stored.

use std::path::Path;

use ranksweep_protocol::Measurement;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::kept_file::KeptFile;
use super::provenance::Provenance;
use super::table::Row;
use crate::base::moment::Moment;
use crate::launch::profile::Profiling;

/// How the note starts that ends the log of a failed program. Stored logs have it, so it lasts.
const FOLDER_NOTE: &str = "\n[its folder is ";

/// A finished launch, ready to be stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Why it failed, in a sentence. Its readings then count for nothing.
    pub failure: Option<String>,
    /// As much as it reported. Every reading of a passed launch has a finite value.
    pub measurement: Measurement,
    /// What it gives to each of several points, beside the `measurement` that they all share.
    /// It is empty for a launch that measures one point.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
    /// What the reader of the report should know of it, each in a sentence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub started_at: Moment,
    /// Seconds from starting the launcher to its exit.
    /// Under `together`, its own seconds and a share of starting MPI.
    pub wall: f64,
    /// Its starter's command line.
    pub command: String,
    /// All that stays the same from launch to launch, the measurement's own included.
    pub provenance: Provenance,
    pub oversubscribed: bool,
    /// An excerpt of its output, without the result records.
    pub log: String,
    /// For a program, what judging it again needs beside the log.
    pub evidence: Option<Evidence>,
    /// What `keep` names. Only a launch that has just run has them here: they are stored apart,
    /// and no archive holds them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept_files: Vec<KeptFile>,
    /// Of a launch that ran under the profiler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profiling>,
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

    /// Ends the log with where the launch's folder is kept, or with `None` that it is not.
    pub fn note_folder(&mut self, kept: Option<&Path>) {
        self.log += &match kept {
            Some(path) => format!("{FOLDER_NOTE}kept: {}]\n", path.display()),
            None => format!("{FOLDER_NOTE}too large to keep]\n"),
        };
    }

    /// The log without the note on its folder, in which a pattern must not find a number.
    pub fn output(&self) -> &str {
        match self.log.rsplit_once(FOLDER_NOTE) {
            Some((output, note)) if note.lines().count() == 1 => output,
            _ => &self.log,
        }
    }
}
