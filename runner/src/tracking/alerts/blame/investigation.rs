//! How far the search for what made a change has come. It is stored and archived, so fields may
//! only be added, with defaults.

use serde::{Deserialize, Serialize};

use super::sides::Sides;
use crate::base::ids::ExperimentId;
use crate::experiment::plan::Culprit;
use crate::queue::TrialValues;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Investigation {
    /// It is stored before anything is queued, so that what was queued is found after a crash.
    pub uid: Option<String>,
    pub old_commit: String,
    /// It is `old_commit` again if only the builds differ.
    pub new_commit: String,
    /// The ids of the old and the new build, where they differ in more than their commits.
    pub builds: Option<[String; 2]>,
    /// Whether a trial has run those very builds. Otherwise both commits are built alike.
    pub has_kept_builds: bool,
    /// The commits of a second trial, further apart, once the first has found no difference.
    pub wider: Option<[String; 2]>,
    pub stage: Stage,
    pub trial: Option<ExperimentId>,
    /// What the trial measured. It outlives the trial's experiment.
    pub values: TrialValues,
    pub bisection: Option<ExperimentId>,
    pub culprits: Vec<Culprit>,
    /// What the bisection found, or why the investigation stopped short, in sentences.
    pub closing_words: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its trial is yet to be queued, which only `serve` does.
    #[default]
    Due,
    Trial,
    Bisection,
    Ended,
}

impl Investigation {
    /// Begins one, if the sides are two builds.
    pub fn between(sides: &Sides) -> Option<Self> {
        let (old_commit, new_commit) = sides.commits()?;
        Some(Self {
            old_commit: old_commit.into(),
            new_commit: new_commit.into(),
            builds: (sides.builds()).map(|builds| builds.map(|build| build.id.into())),
            ..Self::default()
        })
    }

    /// Whether what is run is two builds of the same commit.
    pub fn tries_one_commit(&self) -> bool {
        let [old, new] = self.tried_commits();
        old == new
    }

    /// The old and the new commit that are run.
    pub fn tried_commits(&self) -> [&str; 2] {
        match &self.wider {
            Some([old, new]) => [old, new],
            None => [&self.old_commit, &self.new_commit],
        }
    }

    /// The experiment that it waits for.
    pub fn awaited(&self) -> Option<ExperimentId> {
        match self.stage {
            Stage::Trial => self.trial,
            Stage::Bisection => self.bisection,
            Stage::Due | Stage::Ended => None,
        }
    }

    /// Whether it still speaks of the change, for which `fresh` would now be begun. A culprit stays
    /// one when a run beside it is excluded or filled in, which moves one side.
    pub fn is_about(&self, fresh: &Self) -> bool {
        let [old_commit, new_commit] = fresh.tried_commits();
        let has_old = self.old_commit == old_commit;
        let has_new = self.new_commit == new_commit;
        if fresh.tries_one_commit() {
            return has_old && has_new && self.builds == fresh.builds;
        }
        let names = |commit: &str| {
            let mut culprits = self.culprits.iter();
            culprits.any(|culprit| culprit.commit.as_deref() == Some(commit))
        };
        let has_one_culprit = self.culprits.len() == 1 && !names(old_commit);
        (has_old && has_new) || (has_one_culprit && (has_old || has_new || names(new_commit)))
    }

    pub fn end(&mut self, closing_words: impl Into<String>) {
        self.stage = Stage::Ended;
        self.closing_words = Some(closing_words.into());
    }
}
