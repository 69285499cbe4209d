//! Warns of two programs that have one name, and therefore one history.
//!
//! A history goes by a program's name and `version`, so that every checkout of a project goes on
//! with it. Only its owner can tell another checkout from another program for sure.

use std::path::Path;

use itertools::Itertools;
use ranksweep_protocol::KernelInfo;

use super::Queue;
use super::sql::programs::ProgramRun;
use crate::base::error::Result;
use crate::build::git::are_other_projects;
use crate::experiment::plan::Plan;
use crate::experiment::settings::{BesideProgram, StoredProgram, read_again};

const OTHER_COMMAND: &str = "had another `path` or `args`";
const OTHER_DEFINITION: &str = "had another definition, from another file,";
const OTHER_PROJECT: &str = "was a program of another git repository";

impl Queue {
    /// Tells of each kernel of a plan that would go on with the histories of another program.
    ///
    /// `programs` are those of the experiment's own file.
    pub(super) async fn notes_on_namesakes(
        &self,
        programs: &[StoredProgram],
        plan: &Plan,
    ) -> Result<Vec<String>> {
        let Some(track) = &plan.track else {
            return Ok(Vec::new());
        };
        let mut notes = Vec::new();
        for KernelInfo { name, version, .. } in &plan.outline.kernels {
            let mut runs = self.store.last_runs_of(name, track).await?;
            runs.retain(|run| run.program.content.program.info.version == *version);
            let namesake = match programs.iter().find(|program| program.name() == name) {
                Some(program) => namesake_of(&program.content, &runs).await,
                None => still_defined(&runs)
                    .next()
                    .map(|run| (run, OTHER_DEFINITION)),
            };
            notes.extend(namesake.map(|(run, difference)| {
                format!(
                    "`{name}` {difference} in experiment {}, and goes on with its histories. \
                     If it measures something else, rename it or raise its `version`.",
                    run.experiment
                )
            }));
        }
        Ok(notes)
    }
}

/// Finds among `runs`, the newest first, one that may be of another program, and says how it differs.
///
/// An edit is told once. Another file's program is told for as long as that file defines it.
async fn namesake_of<'a>(
    current: &BesideProgram,
    runs: &'a [ProgramRun],
) -> Option<(&'a ProgramRun, &'static str)> {
    let last = runs.first()?;
    let previous = &last.program.content;
    if previous.command_digest != current.command_digest {
        return Some((last, OTHER_COMMAND));
    }
    // Many repositories call their program `./bench`, so the command alone cannot tell them apart.
    if previous.file != current.file && previous.table_digest != current.table_digest {
        return Some((last, OTHER_DEFINITION));
    }

    // A checkout that lags behind has a definition that this file has had too.
    let definitions = runs.iter().map(|run| &run.program.content);
    let of_this_file = definitions.filter(|earlier| earlier.file == current.file);
    let known_tables = of_this_file
        .chain([current])
        .map(|each| &each.table_digest)
        .collect_vec();
    for run in still_defined(runs).collect_vec() {
        let other = &run.program.content;
        if other.file == current.file {
            continue;
        }
        if !known_tables.contains(&&other.table_digest) {
            return Some((run, OTHER_DEFINITION));
        }
        if let Some((folder, other_folder)) = folder_of(current).zip(folder_of(other))
            && are_other_projects(folder, other_folder).await
        {
            return Some((run, OTHER_PROJECT));
        }
    }
    None
}

/// The latest run of each file that still defines a program of that name.
fn still_defined(runs: &[ProgramRun]) -> impl Iterator<Item = &ProgramRun> {
    let latest = runs.iter().unique_by(|&run| &run.program.content.file);
    latest.filter(|run| {
        let file = run.program.content.file.as_deref();
        file.is_some_and(|file| matches!(read_again(file, run.program.name()), Ok(Some(_))))
    })
}

fn folder_of(program: &BesideProgram) -> Option<&Path> {
    program.file.as_deref()?.parent()
}
