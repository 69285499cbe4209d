//! What a launch is judged by.

use std::collections::BTreeMap;

use ranksweep_protocol::Check;
use serde::{Deserialize, Serialize};

/// How a starter ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Status(i32),
    Signal(i32),
    /// After this many seconds.
    TimedOut(f64),
}

/// All that a launch is judged by, apart from its log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub exit: Exit,
    pub ranks: u32,
    pub wall: f64,
    pub records: Vec<String>,
    /// The files that metrics and `expect` read, by name.
    pub files: BTreeMap<String, String>,
    pub verified: Option<Check>,
    /// A failure that no reading of the output can cure, such as a binary that changed.
    #[serde(default)]
    pub lasting_failure: Option<String>,
}
