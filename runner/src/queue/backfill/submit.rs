//! Queues the experiments of a backfill.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::order::coarse_first;
use super::sql::Coverage;
use super::types::{Backfill, BackfilledCommit, CommitRange};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::base::state::State;
use crate::build::git::{Commit, Repository, short_hash};
use crate::experiment::plan::{CommitPlace, Plan};
use crate::experiment::settings::{GitPlace, Submitted};
use crate::experiment::spec::overridden;
use crate::queue::prepare::Planning;
use crate::queue::programs::Resolved;
use crate::queue::revisions::{COMMIT_LABEL, Submitter, place_of};
use crate::queue::{NewExperiment, Origin, Queue};

/// Why an experiment cannot be run over a range of commits.
#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error(
        "`{0}` is not built from git, so it has no commits to measure: \
         give the program a `source`, or take its sweep out"
    )]
    NoSource(String),
    #[error(
        "a range of commits belongs to one repository: give each of these programs its own file"
    )]
    SeveralRepositories,
    #[error("the range chooses the commit of every point: take `revision` out of the variants")]
    SeveralRevisions,
    #[error(
        "a range of commits fills in a history, which `track = false` leaves out: name a track"
    )]
    Untracked,
    #[error("each run of a range gets its own hash as the label `commit`: take that label out")]
    OwnLabel,
    #[error(
        "{0} commits of the range are not measured yet, more than the limit of {limit} at a time: \
         split the range",
        limit = limits::COMMITS_PER_BACKFILL
    )]
    TooManyCommits(usize),
    #[error(
        "the range would queue {0} points, more than the limit of {limit} at a time: \
         split the range, or sweep fewer values",
        limit = limits::POINTS_PER_BACKFILL
    )]
    TooManyPoints(usize),
}

impl From<Unfit> for Error {
    fn from(unfit: Unfit) -> Self {
        Self::invalid(unfit.to_string())
    }
}

impl Queue {
    /// Sees to it that each commit of a range is measured. It queues those that have no experiment,
    /// coarse first, and resumes those whose experiment has not ended.
    pub async fn backfill(
        &self,
        submitter: Submitter,
        submitted: Submitted,
        range: &CommitRange,
        origin: Origin,
    ) -> Result<Backfill> {
        let mut resolved = self.resolve_programs(submitted).await?;
        resolved.submitter = submitter;
        let commits = self.commits_of(&resolved, range).await?;
        // A token that may choose the newest commit may choose its ancestors.
        let newest = commits.last().map(|commit| commit.hash.clone());
        let at_newest = |plan: &mut Plan| {
            for point in &mut plan.points {
                point.setup.revision.clone_from(&newest);
            }
        };
        let mut model = self.prepare_adjusted(resolved, at_newest).await?.new;
        model.origin = origin;
        model.outline.is_backfill = true;

        let _backfilling = self.backfilling.lock().await;
        let mut covered: HashMap<String, Coverage> = (self.store.coverage(&model).await?)
            .into_iter()
            .map(|coverage| (coverage.hash.clone(), coverage))
            .collect();
        let missing = commits
            .iter()
            .filter(|commit| !covered.contains_key(&commit.hash));
        check_size(missing.count(), model.points.len())?;

        let backfill = random_hex::<16>();
        let existing = commits
            .iter()
            .filter_map(|commit| covered.get(&commit.hash));
        let existing = existing.map(|coverage| coverage.experiment).collect_vec();
        self.store.join_backfill(&existing, &backfill).await?;

        let places = places_of(&commits);
        let mut entries = BTreeMap::new();
        for index in coarse_first(commits.len()) {
            let commit = &commits[index];
            let coverage = match covered.remove(&commit.hash) {
                Some(coverage) => coverage,
                None => {
                    let experiment = at_commit(&model, commit, places[index])?;
                    let id = self.enqueue(&experiment).await?;
                    self.store.join_backfill(&[id], &backfill).await?;
                    Coverage {
                        hash: commit.hash.clone(),
                        experiment: id,
                        state: State::Queued,
                        gate: None,
                    }
                }
            };
            entries.insert(index, self.set_going(commit, coverage).await?);
        }
        Ok(Backfill {
            commits: entries.into_values().collect(),
            notes: model.outline.notes,
        })
    }

    /// Refuses an experiment that could not be run over any range of commits.
    pub async fn check_fit_for_backfill(&self, experiment: &NewExperiment) -> Result<()> {
        let settings = self.settings.current()?;
        let settings = settings.with_programs(&experiment.stored_programs);
        repository_of(&self.plan(&experiment.source, &settings).await?)?;
        Ok(())
    }

    async fn commits_of(&self, resolved: &Resolved, range: &CommitRange) -> Result<Vec<Commit>> {
        let settings = self.settings.current()?;
        let settings = settings.with_programs(&resolved.programs);
        let planning = self.plan(&resolved.text, &settings).await?;
        let repository = Repository::open(repository_of(&planning)?, &self.folder.path).await?;
        Ok(repository.range(&range.after, &range.up_to).await?)
    }

    /// Has a commit's experiment go on, unless it has ended.
    async fn set_going(&self, commit: &Commit, coverage: Coverage) -> Result<BackfilledCommit> {
        let id = coverage.experiment;
        let skipped = coverage.state.is_final();
        let mut state = coverage.state;
        if !skipped {
            self.run_if_asked(id);
        }
        if state == State::Paused {
            state = self.set_paused(id, false).await?.state;
        }
        Ok(BackfilledCommit {
            commit: coverage.hash,
            subject: commit.subject.clone(),
            experiment: id,
            state,
            gate: coverage.gate,
            skipped,
        })
    }
}

/// Gives the one repository whose commits a plan can be run over.
fn repository_of(planning: &Planning) -> Result<&GitPlace, Unfit> {
    let plan = &planning.plan;
    let mut places = Vec::new();
    for kernel in &plan.outline.kernels {
        let program = planning.definitions.programs.get(&kernel.name);
        let source = program.and_then(|program| program.source.as_ref());
        places.push(
            &source
                .ok_or_else(|| Unfit::NoSource(kernel.name.clone()))?
                .git,
        );
    }
    let mut revisions = plan.points.iter().map(|point| &point.setup.revision);
    if !revisions.all_equal() {
        return Err(Unfit::SeveralRevisions);
    }
    if plan.track.is_none() {
        return Err(Unfit::Untracked);
    }
    if plan.labels.contains_key(COMMIT_LABEL) {
        return Err(Unfit::OwnLabel);
    }
    let place = places.into_iter().all_equal_value();
    place.map_err(|_| Unfit::SeveralRepositories)
}

fn check_size(commits: usize, points_of_each: usize) -> Result<(), Unfit> {
    if commits > limits::COMMITS_PER_BACKFILL {
        return Err(Unfit::TooManyCommits(commits));
    }
    let points = commits * points_of_each;
    if points > limits::POINTS_PER_BACKFILL {
        return Err(Unfit::TooManyPoints(points));
    }
    Ok(())
}

/// Gives the places of a range's commits. Those of a shallow clone are ordered by their dates
/// alone, so each is put at least a second before the next.
fn places_of(commits: &[Commit]) -> Vec<CommitPlace> {
    let mut places = commits.iter().map(place_of).collect_vec();
    for index in (1..places.len()).rev() {
        let latest = places[index].date.plus(-1.0);
        let parent = &mut places[index - 1];
        if parent.position.is_none() {
            parent.date = parent.date.min(latest);
        }
    }
    places
}

/// Makes the experiment of one commit from `model`, which is that of the range's newest.
fn at_commit(model: &NewExperiment, commit: &Commit, place: CommitPlace) -> Result<NewExperiment> {
    let hash = &commit.hash;
    let mut experiment = model.clone();
    experiment.uid = random_hex::<16>();
    experiment.submitted_at = Moment::now();
    let revision = ("run.revision".to_owned(), hash.clone());
    experiment.source = overridden(&model.source, &[revision], &[])?;
    let newest = experiment.labels.insert(COMMIT_LABEL.into(), hash.clone());
    if let Some(newest) = newest.filter(|newest| newest != hash) {
        let notes = &mut experiment.outline.notes;
        notes.retain(|note| !note.contains(short_hash(&newest)));
    }
    experiment.outline.commits = BTreeMap::from([(hash.clone(), place)]);
    for new in &mut experiment.points {
        new.point.setup.revision = Some(hash.clone());
        new.point.setup.commit = Some(hash.clone());
    }
    Ok(experiment)
}
