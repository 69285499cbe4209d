//! What a point needs to have built.

use std::collections::BTreeMap;

use serde::Serialize;

use super::compilers::Compilers;
use crate::base::text::digest;
use crate::experiment::plan::Point;
use crate::experiment::settings::{LauncherSettings, Source};

const ID_DIGITS: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Recipe {
    /// The full hash.
    pub commit: String,
    /// They have the point's values in them, so a parameter that they do not use splits no build.
    pub commands: Vec<Vec<String>>,
    modules: Vec<String>,
    env: BTreeMap<String, String>,
    mpirun: Option<std::path::PathBuf>,
}

impl Recipe {
    /// Gives `None` for a point that has no commit.
    pub fn of(source: &Source, point: &Point, launcher: &LauncherSettings) -> Option<Self> {
        Some(Self {
            commit: point.setup.commit.clone()?,
            commands: source.commands_for(point),
            modules: launcher.modules.clone(),
            env: launcher.env.clone(),
            mpirun: launcher.mpirun.clone(),
        })
    }

    /// Tells it from the other recipes of its experiment.
    pub fn key(&self) -> String {
        digest(self, ID_DIGITS)
    }

    /// Identifies the build that these compilers make of it.
    pub fn build_id(&self, compilers: &Compilers) -> String {
        digest(&(self, compilers), ID_DIGITS)
    }
}
