//! What a point needs to have built.

use std::collections::BTreeMap;

use serde::Serialize;

use super::compilers::Compilers;
use super::libraries::LoadedLibraries;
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
    /// The id of an earlier build that is to be used as it is. Nothing is built in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_build: Option<String>,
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
            kept_build: point.setup.kept_build.clone(),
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

    /// Identifies the build that follows the one with this id, whose libraries were `upgraded`.
    pub fn successor_id(id: &str, upgraded: &LoadedLibraries) -> String {
        digest(&(id, upgraded), ID_DIGITS)
    }
}
