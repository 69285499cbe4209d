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
    /// Whether an archive names the old commit. Anybody with the token can send one.
    pub is_old_imported: bool,
    pub before: f64,
    pub after: f64,
}

impl Queue {
    /// Makes a trial that runs under the definitions which the stored experiment had.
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

        let outline = &mut experiment.outline;
        let kernel = outline.kernel(&stepped.kernel);
        let side = |(variant, commit): (&str, &str)| {
            let mut point = planned.point.unlinked();
            let params = point.changed_params(kernel);
            point.key = Point::key_of(&point.kernel, &params, &point.placement, Some(variant));
            point.variant = Some(variant.into());
            point.setup.commit = Some(commit.into());
            NewPoint {
                point,
                machine: planned.machine.clone(),
                needs: None,
                expected_wall: planned.expected_wall,
            }
        };
        experiment.points = [(OLD, target.old_commit), (NEW, target.new_commit)]
            .map(side)
            .into();

        outline.make_variants_of_commits();
        outline.notes.clear();
        outline.launches = Launches::fixed(ROUNDS_AT_ONCE);
        outline.trial = Some(Trial {
            metric: target.metric.into(),
            params: stepped.params.clone(),
            before: target.before,
            after: target.after,
        });
        experiment.labels.clear();
        experiment.track = None;
        experiment.origin = Origin::Trial;
        Ok(experiment)
    }
}
