//! A program from git, once `building` has made it.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::hashes::sha256;
use super::outcome::{
    BUILD_COMMANDS, BUILD_ENV, BUILD_LOG, BUILD_TIME, COMMIT, COMMIT_SUBJECT, COMPILER, Provenance,
    REPOSITORY,
};
use crate::base::units;
use crate::build::{Build, BuildCache, Held, Recipe};
use crate::experiment::plan::Point;
use crate::experiment::settings::{LauncherSettings, Program};

#[derive(Debug, thiserror::Error)]
#[error("its build was removed from the spool just before it was to start")]
pub struct NotBuilt;

pub struct BuiltProgram {
    pub executable: PathBuf,
    pub provenance: Provenance,
}

/// Finds the build that the experiment with this uid holds for a point.
pub fn built_program(
    program: &Program,
    point: &Point,
    launcher: &LauncherSettings,
    spool: &Path,
    experiment: &str,
) -> Result<BuiltProgram, NotBuilt> {
    let cache = BuildCache::in_spool(spool);
    let source = program.source.as_ref().ok_or(NotBuilt)?;
    let recipe = Recipe::of(source, point, launcher).ok_or(NotBuilt)?;
    let Some(Held::Build(id)) = cache.held(experiment, &recipe) else {
        return Err(NotBuilt);
    };
    let folder = cache.folder(&id);
    Ok(BuiltProgram {
        executable: folder.checkout().join(program.executable(point)),
        provenance: provenance_of(&folder.build().ok_or(NotBuilt)?),
    })
}

/// Tells whether a spool still has the build with this id, and in it the very executable that had
/// the SHA-256 `hash`. If so, the build is put last in line to be removed.
pub fn keep_build(spool: &Path, id: &str, executable: &Path, hash: &str) -> bool {
    let folder = BuildCache::in_spool(spool).folder(id);
    let current = File::open(folder.checkout().join(executable)).and_then(sha256);
    let is_whole = current.is_ok_and(|current| current == hash) && !folder.has_lost_files();
    if is_whole {
        folder.mark_used();
    }
    is_whole
}

pub fn provenance_of(build: &Build) -> Provenance {
    let entries = [
        (COMMIT, build.commit.clone()),
        (COMMIT_SUBJECT, build.subject.clone()),
        (REPOSITORY, build.web_address.clone().unwrap_or_default()),
        (BUILD_COMMANDS, build.commands.clone()),
        (BUILD_ENV, build.variables.clone()),
        (COMPILER, build.compiler.clone()),
        (BUILD_TIME, units::duration(build.seconds)),
        (BUILD_LOG, build.log_end.clone()),
    ];
    let known = entries.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| (name.into(), value)).collect()
}
