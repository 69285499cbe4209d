//! Turns revisions into commits at submission, so that a branch may move while experiments wait.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::ParamKind;

use super::Queue;
use super::uncommitted::notes_on_uncommitted;
use crate::base::error::{Error, Result};
use crate::build::git::{Commit, GitError, Repository, short_hash};
use crate::experiment::plan::{CommitPlace, Labels, Plan, Point};
use crate::experiment::settings::{Definitions, Program, Source};
use crate::experiment::spec::{DEFAULT_REVISION, SetupKey, Spec};

/// The label that says which commit an experiment measured.
pub const COMMIT_LABEL: &str = "commit";

/// Who chose an experiment's revisions and values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submitter {
    /// The data folder's owner, on their own command line.
    Owner,
    /// Anybody with the token, who may choose only among what the definitions allow.
    Token,
}

impl Submitter {
    pub fn owner_if(is_owner: bool) -> Self {
        if is_owner { Self::Owner } else { Self::Token }
    }
}

impl Queue {
    /// Gives each point of a program with a source its commit, and labels the plan with that.
    pub(super) async fn pin_commits(
        &self,
        spec: &Spec,
        definitions: &Definitions,
        plan: &mut Plan,
        submitter: Submitter,
    ) -> Result<()> {
        for point in &mut plan.points {
            let program = definitions.programs.get(&point.kernel);
            match program.and_then(|program| Some((program, program.source.as_ref()?))) {
                None => point.setup.revision = None,
                Some((program, source)) if submitter == Submitter::Token => {
                    check_listed(spec, program, source, point)?;
                }
                Some(_) => {}
            }
        }
        for (name, program) in &definitions.programs {
            let points = plan
                .points
                .iter_mut()
                .filter(|point| point.kernel == *name)
                .collect();
            let places = &mut plan.outline.commits;
            let notes = self
                .pin_program(spec, program, points, submitter, places)
                .await?;
            plan.outline.notes.extend(notes);
        }
        let note = label_commit(&mut plan.labels, &plan.points);
        plan.outline.notes.extend(note);
        Ok(())
    }

    /// Gives one program's points their commits, adds those to `places`, and returns
    /// the notes on its working tree.
    async fn pin_program(
        &self,
        spec: &Spec,
        program: &Program,
        mut points: Vec<&mut Point>,
        submitter: Submitter,
        places: &mut BTreeMap<String, CommitPlace>,
    ) -> Result<Vec<String>> {
        let (Some(source), Some(first)) = (&program.source, points.first()) else {
            return Ok(Vec::new());
        };
        let kernel_location = spec.sweeps[first.sweep].location.under("kernel");
        let repository = Repository::open(&source.git, &self.folder.path).await;
        let repository = repository.map_err(|error| match error {
            GitError::Unwritable(_) => Error::from(error),
            _ => kernel_location.error(error.to_string()).into(),
        })?;

        let mut commits: BTreeMap<String, String> = BTreeMap::new();
        for point in &mut points {
            let revision = point.setup.revision.as_deref().unwrap_or(DEFAULT_REVISION);
            if !commits.contains_key(revision) {
                let location = spec.setup_location(point.variant.as_deref(), SetupKey::Revision);
                let commit = choose_commit(&repository, source, revision, submitter).await;
                let commit = commit.map_err(|error| location.error(error.to_string()))?;
                places.insert(commit.hash.clone(), place_of(&commit));
                commits.insert(revision.into(), commit.hash);
            }
            point.setup.commit = commits.get(revision).cloned();
        }
        let points = points.into_iter().map(|point| &*point).collect_vec();
        let mut notes = notes_on_uncommitted(Some(&repository), program, &points).await?;
        notes.extend(note_on_twins(&program.info.name, &commits));
        Ok(notes)
    }
}

async fn choose_commit(
    repository: &Repository,
    source: &Source,
    revision: &str,
    submitter: Submitter,
) -> Result<Commit, GitError> {
    let commit = repository.resolve(revision).await?;
    if submitter == Submitter::Token {
        repository
            .check_allowed(revision, &commit.hash, &source.branches)
            .await?;
    }
    Ok(commit)
}

pub(super) fn place_of(commit: &Commit) -> CommitPlace {
    CommitPlace {
        position: commit
            .position
            .and_then(|position| position.try_into().ok()),
        date: commit.date,
    }
}

/// Refuses a value that would reach a build command although the definition does not list it.
fn check_listed(spec: &Spec, program: &Program, source: &Source, point: &Point) -> Result<()> {
    const FAULT: &str = "reaches a build command, so a token may give it only a listed value";
    let placeholders = source.placeholders();
    for param in &program.info.params {
        let is_listed = matches!(param.kind, ParamKind::Choice { .. })
            || point.params.get(&param.name) == param.default.as_ref();
        if !is_listed && placeholders.contains(param.name.as_str()) {
            let location = spec.sweeps[point.sweep].location_of(&param.name);
            let help = format!("the operator can list `values` under params.{}", param.name);
            return Err(location.must(FAULT).help(help).into());
        }
    }
    let is_parameter = program.info.param("build").is_some();
    if placeholders.contains("build") && !is_parameter && point.setup.build != program.default_build
    {
        let location = spec.swept_location(point.sweep, point.variant.as_deref(), SetupKey::Build);
        let help = "the operator can use a parameter with `values` in place of {build}";
        return Err(location.must(FAULT).help(help).into());
    }
    Ok(())
}

/// Tells if revisions that were meant to differ are one commit, as a merged branch and `main` are.
fn note_on_twins(program: &str, commits: &BTreeMap<String, String>) -> Option<String> {
    let twin = commits.values().duplicates().next()?;
    let twins = commits.iter().filter(|(_, commit)| *commit == twin);
    let revisions = twins
        .map(|(revision, _)| format!("`{revision}`"))
        .join(" and ");
    let commit = short_hash(twin);
    Some(format!(
        "The revisions {revisions} of `{program}` are the same commit, {commit}."
    ))
}

/// Labels an experiment with the commit of its points, if they have just one. Gives a note if the
/// user's own label, which stays, says something else.
fn label_commit(labels: &mut Labels, points: &[Point]) -> Option<String> {
    let commits = points
        .iter()
        .filter_map(|point| point.setup.commit.as_ref());
    let commit = commits.unique().exactly_one().ok()?;
    match labels.get(COMMIT_LABEL) {
        Some(given) if !commit.starts_with(&given.to_lowercase()) => Some(format!(
            "The label `{COMMIT_LABEL}` is `{given}`, but the commit that is measured is {commit}. \
             To choose the commit, set `revision`."
        )),
        _ => {
            labels.insert(COMMIT_LABEL.into(), commit.clone());
            None
        }
    }
}
