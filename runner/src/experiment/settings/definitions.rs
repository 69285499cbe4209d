//! The part of the settings that says what a launch runs, and how it is started.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::launcher::LauncherSettings;
use super::program::Program;

/// Launchers and programs by name. They can hold secrets, so no report or archive shows them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definitions {
    pub launchers: BTreeMap<String, LauncherSettings>,
    pub programs: BTreeMap<String, Program>,
}
