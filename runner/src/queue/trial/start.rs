//! Makes a trial of one point of a stored experiment.

use super::weigh::{NEW, OLD, ROUNDS_AT_ONCE};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::build::git::Repository;
use crate::experiment::plan::{Launches, Point, Trial};
use crate::queue::{NewExperiment, NewPoint, Origin, Queue};

/// A step in one metric of one point, and the commits on its two sides.
pub struct TrialTarget<'a> {
    /// The first experiment after the step.
    pub experiment: ExperimentId,
    /// The key of a point, or of a row.
    pub point: &'a str,
    pub metric: &'a str,
    pub old_commit: &'a str,
    pub new_commit: &'a str,
    /// The builds on the two sides, where building their commits anew would not give them.
    pub builds: Option<[EarlierBuild<'a>; 2]>,
    /// Whether an archive names the old commit. Anybody with the token can send one.
    pub is_old_imported: bool,
    pub before: f64,
    pub after: f64,
}

/// The build that a stored run had.
#[derive(Clone, Copy)]
pub struct EarlierBuild<'a> {
    pub id: &'a str,
    /// The SHA-256 of its executable.
    pub hash: &'a str,
}

impl Queue {
    /// Makes a trial that runs under the definitions which the stored experiment had. Its points
    /// have the target's `builds` as their `kept_build` if both are still to be had.
    pub async fn trial_of(&self, target: TrialTarget<'_>) -> Result<NewExperiment> {
        let results = self.reports.results(target.experiment).await?;
        let mut points = results.points.iter().map(|measured| &measured.point);
        let stepped = points.find(|point| point.key == target.point);
        let missing = || Error::missing("point", target.point);
        let stepped = stepped.ok_or_else(missing)?;
        let is_wanted = |key: &String| key == stepped.planned_key();
        let mut experiment = self.repeat(target.experiment, is_wanted).await?;
        let planned = experiment.points.pop().ok_or_else(missing)?;
        let program = experiment.definitions.programs.get(&stepped.kernel);
        let source = program.and_then(|program| program.source.as_ref());
        if let Some(source) = source.filter(|_| target.is_old_imported) {
            let old = target.old_commit;
            let repository = Repository::open_with(old, &source.git, &self.folder.path).await?;
            let hash = repository.resolve_hash(old).await?;
            repository
                .check_allowed(old, &hash, &source.branches)
                .await?;
        }

        let launcher = experiment
            .definitions
            .launchers
            .get(&stepped.setup.launcher);
        let is_kept = |build: &EarlierBuild| {
            program.zip(launcher).is_some_and(|(program, launcher)| {
                let executable = program.executable(&planned.point);
                self.launchers
                    .keep_build(launcher, build.id, &executable, build.hash)
            })
        };
        let [old_build, new_build] = match target.builds {
            Some(builds) if !target.is_old_imported && builds.iter().all(is_kept) => {
                builds.map(|build| Some(build.id))
            }
            _ => [None, None],
        };

        let outline = &mut experiment.outline;
        let kernel = outline.kernel(&stepped.kernel);
        let side = |variant: &str, commit: &str, kept_build: Option<&str>| {
            let mut point = planned.point.unlinked();
            let params = point.changed_params(kernel);
            point.key = Point::key_of(&point.kernel, &params, &point.placement, Some(variant));
            point.variant = Some(variant.into());
            point.setup.commit = Some(commit.into());
            point.setup.kept_build = kept_build.map(String::from);
            NewPoint {
                point,
                machine: planned.machine.clone(),
                needs: None,
                expected_wall: planned.expected_wall,
            }
        };
        experiment.points = vec![
            side(OLD, target.old_commit, old_build),
            side(NEW, target.new_commit, new_build),
        ];

        outline.make_variants_of_commits();
        outline.launches = Launches::fixed(ROUNDS_AT_ONCE);
        outline.trial = Some(Trial {
            metric: target.metric.into(),
            params: stepped.params.to_map(),
            before: target.before,
            after: target.after,
        });
        experiment.labels.clear();
        experiment.track = None;
        experiment.origin = Origin::Trial;
        experiment.outline.notes = self.notes_on_working_trees(&experiment).await;
        Ok(experiment)
    }
}
