//! What a launch is judged by.

use std::collections::BTreeMap;

use ranksweep_protocol::Check;
use serde::{Deserialize, Serialize};

use super::findings::Findings;

/// How a starter ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Status(i32),
    Signal(i32),
    /// After this many seconds.
    TimedOut(f64),
}

impl Exit {
    pub fn is_success(self) -> bool {
        self == Self::Status(0)
    }
}

/// All that a launch is judged by, apart from its log. It is stored, so its fields last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub exit: Exit,
    /// How many ranks were asked for.
    pub ranks: u32,
    pub wall: f64,
    pub records: Vec<String>,
    /// An excerpt of each file that metrics and `expect` read, by its name in the settings.
    pub files: BTreeMap<String, String>,
    /// The verdict of the program's `verify` command, if that ran.
    pub verified: Option<Check>,
    /// A failure that no reading of the output can cure, such as a binary that changed.
    #[serde(default)]
    pub lasting_failure: Option<String>,
    /// What the whole output and files held. Launches that format 2 stored have none.
    #[serde(default)]
    pub findings: Option<Findings>,
}
