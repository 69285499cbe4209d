//! What is known of a build that has ended. These types are stored, so their fields last.

use serde::{Deserialize, Serialize};

use super::libraries::LoadedLibraries;

/// How a build went, whether it succeeded or not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub id: String,
    /// The full hash.
    pub commit: String,
    pub subject: String,
    /// The page of its repository, if that is known.
    pub web_address: Option<String>,
    /// Its commands, as they would be typed.
    pub commands: String,
    /// The variables of its environment that choose compilers and flags.
    pub variables: String,
    pub compiler: String,
    /// The shared libraries of its executable, as they were when it was built.
    pub libraries: LoadedLibraries,
    pub seconds: f64,
    /// The end of its log.
    pub log_end: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildFailure {
    pub build: Build,
    /// Why it failed, in a sentence.
    pub reason: String,
    pub log: String,
}
