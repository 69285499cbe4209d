//! The notes on what a program's working tree has, and no commit.

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;

use super::{NewExperiment, Queue};
use crate::base::error::Result;
use crate::base::text::{clip, plain};
use crate::base::units;
use crate::build::git::{Repository, short_hash, uncommitted_among};
use crate::experiment::plan::Point;
use crate::experiment::settings::{GitPlace, Program, fill};
use crate::experiment::spec::DEFAULT_REVISION;

const LIST_CHARS: usize = 120;

impl Queue {
    /// Tells of today's uncommitted changes, for points that have their commits already. A cached
    /// build needs no repository, so one that cannot be read is no fault.
    pub(super) async fn notes_on_working_trees(&self, experiment: &NewExperiment) -> Vec<String> {
        let mut notes = Vec::new();
        for (name, program) in &experiment.definitions.programs {
            let points = experiment.points.iter().map(|planned| &planned.point);
            let points = points.filter(|point| point.kernel == *name).collect_vec();
            let Some(source) = program.source.as_ref().filter(|_| !points.is_empty()) else {
                continue;
            };
            let repository = match &source.git {
                GitPlace::Folder(_) => Repository::open(&source.git, &self.folder.path).await.ok(),
                GitPlace::Url(_) => None,
            };
            let told = notes_on_uncommitted(repository.as_ref(), program, &points).await;
            notes.extend(told.unwrap_or_default());
            notes.extend(note_on_earlier_templates(program));
        }
        notes
    }
}

/// Tells of uncommitted changes: those that are left out, and those that are not.
pub(super) async fn notes_on_uncommitted(
    repository: Option<&Repository>,
    program: &Program,
    points: &[&Point],
) -> Result<Vec<String>> {
    let used = files_beside_build(program, points);
    let mut notes = Vec::new();
    if let Some(repository) = repository {
        notes.extend(note_on_left_out(repository, program, points, &used).await?);
    }
    let taken = uncommitted_among(&used).await?;
    if !taken.is_empty() {
        notes.push(format!(
            "`{}` runs with uncommitted changes in {}, since its `inputs`, `templates` and \
             `verify` come from the working tree.",
            program.info.name,
            list(&taken)
        ));
    }
    Ok(notes)
}

/// Tells of changes to the commit that is checked out, if that is measured.
async fn note_on_left_out(
    repository: &Repository,
    program: &Program,
    points: &[&Point],
    used: &BTreeSet<PathBuf>,
) -> Result<Option<String>> {
    let mut left_out = repository.uncommitted_files().await?;
    left_out.retain(|file| !used.iter().any(|path| file.starts_with(path)));
    if left_out.is_empty() {
        return Ok(None);
    }
    let head = repository.resolve_hash(DEFAULT_REVISION).await.ok();
    let is_measured = |hash: &String| {
        let mut commits = points.iter().flat_map(|point| &point.setup.commit);
        commits.contains(hash)
    };
    Ok(head.filter(is_measured).map(|head| {
        format!(
            "The repository of `{}` has uncommitted changes in {}. They are not measured, \
             since it is built from the commit {}: commit them to have them measured.",
            program.info.name,
            list(&left_out),
            short_hash(&head)
        )
    }))
}

/// A repeat has the templates of its original, of which today's working tree says nothing.
fn note_on_earlier_templates(program: &Program) -> Option<String> {
    let is_outdated = |path: &&PathBuf| {
        let frozen = program.frozen.templates.get(*path);
        frozen.is_some_and(|text| !std::fs::read_to_string(path).is_ok_and(|now| now == *text))
    };
    let outdated = program.templates.iter().filter(is_outdated).collect_vec();
    (!outdated.is_empty()).then(|| {
        format!(
            "`{}` runs with the `templates` that were first submitted, committed or not. \
             The working tree now differs in {}.",
            program.info.name,
            list(outdated)
        )
    })
}

/// What a program's launches take from outside its checkout, by real paths. Of a symbolic link,
/// that is both the link and what it leads to.
fn files_beside_build(program: &Program, points: &[&Point]) -> BTreeSet<PathBuf> {
    let mut paths: BTreeSet<PathBuf> = program.templates.iter().cloned().collect();
    let words = program.verify.iter().map(PathBuf::from);
    paths.extend(words.filter(|word| word.is_absolute() && word.is_file()));
    for (input, point) in program.inputs.iter().cartesian_product(points) {
        paths.insert(fill(&input.to_string_lossy(), *point).into());
    }
    let link = |path: &PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let links = paths.iter().filter(|path| path.is_symlink());
    let targets = paths.iter().flat_map(|path| path.canonicalize());
    targets.chain(links.filter_map(link)).collect()
}

fn list<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let names = files.into_iter().filter_map(|file| file.file_name());
    let names = names.map(|name| name.display()).collect_vec();
    format!(
        "{} ({})",
        units::count(names.len(), "file", "files"),
        clip(&plain(&names.iter().join(", ")), LIST_CHARS)
    )
}
