//! New experiments from the points of a stored one.
//!
//! A `rerun` measures the same points under today's settings, as a new submission would. A `repeat`
//! measures them under the definitions that they first had, so that its values can join theirs.
//! Both run the programs of the experiment's own file as they were stored.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::assess::AssessError;
use super::fit::{self, Misfit};
use super::prepare::Planning;
use super::{NewExperiment, Origin, Queue, budget, freeze, together};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::base::state::State;
use crate::experiment::open_mpi::enable_chosen_algorithms;
use crate::experiment::plan::{Outline, Point, SearchProgress, Site, bind_requirements};
use crate::experiment::review::review;
use crate::experiment::settings::{Definitions, Settings};

impl Queue {
    /// Queues an experiment's points again under today's settings.
    ///
    /// With `only_failed`, it takes the points that failed and their baselines. It is refused if a
    /// point would no longer be what it was, or would not run where it is pinned.
    ///
    /// The same request with the same idempotency key gives the experiment that it made before.
    pub async fn rerun(
        &self,
        id: ExperimentId,
        only_failed: bool,
        idempotency_key: Option<String>,
    ) -> Result<ExperimentId> {
        let mut experiment = self.copy_of(id).await?;
        // All reruns of an experiment have its source, so the key must tell the requests apart.
        experiment.idempotency_key =
            idempotency_key.map(|key| format!("rerun {id} {only_failed} {key}"));
        let key = experiment.idempotency_key.as_deref();
        if let Some(rerun) = self
            .store
            .by_idempotency_key(key, &experiment.source)
            .await?
        {
            self.run_if_asked(rerun);
            return Ok(rerun);
        }
        if only_failed {
            let keys = self.failed_points_and_baselines(id).await?;
            self.keep_points(id, &mut experiment, |key| keys.contains(key))
                .await?;
        }
        if experiment.points.is_empty() {
            return Err(Error::Conflict(format!(
                "experiment {id} has no failed point"
            )));
        }
        self.plan_again(id, &mut experiment).await?;
        together::note_points_left_alone(&mut experiment);
        self.check_budget(id, &experiment).await?;
        let rerun = self.enqueue(&experiment).await?;
        self.run_if_asked(rerun);
        Ok(rerun)
    }

    /// Makes an experiment of the points whose keys `keep` accepts, with the definitions unchanged.
    ///
    /// It is refused if the operator has since withdrawn something that they use.
    pub async fn repeat(
        &self,
        id: ExperimentId,
        keep: impl Fn(&String) -> bool,
    ) -> Result<NewExperiment> {
        // Nobody is there to try again, so settings that are half saved must not refuse it.
        let settings = self.settings.last_valid();
        let mut experiment = self.copy_of(id).await?;
        self.keep_points(id, &mut experiment, keep).await?;
        let settings = settings.with_programs(&experiment.stored_programs);
        experiment.definitions = match self.store.definitions(id).await? {
            Some(definitions) => definitions,
            None => freeze::select_for(&settings, &experiment.points)?,
        };
        check_repeatable(&settings, &experiment).map_err(|misfit| cannot_run_again(id, misfit))?;
        let misfit = self.misfit_of_workers(&settings, &experiment.outline, &experiment.points);
        if let Some(misfit) = misfit.await? {
            return Err(cannot_run_again(id, misfit));
        }

        // A cap says what the operator will pay, and has no bearing on what is measured.
        for (name, launcher) in &mut experiment.definitions.launchers {
            if let Some(current) = settings.launchers.get(name) {
                launcher.max_node_hours = current.max_node_hours;
            }
        }
        self.check_budget(id, &experiment).await?;
        Ok(experiment)
    }

    /// A stored experiment as a new one, with a seed of its own and no definitions yet.
    async fn copy_of(&self, id: ExperimentId) -> Result<NewExperiment> {
        let original = self.store.experiment(id).await?;
        // What came in an archive never passed this folder's checks.
        if self.store.is_imported(id).await? {
            return Err(Error::Conflict(format!(
                "experiment {id} was imported, so it is not run here: submit its source anew"
            )));
        }
        if original.origin == Origin::Bisection {
            return Err(Error::Conflict(format!(
                "experiment {id} is a bisection, which chooses its own points: \
                 start another with `ranksweep bisect`"
            )));
        }
        let mut outline = self.store.outline(id).await?;
        let points = self.store.points(id).await?;
        // A host that was skipped in mid-experiment has its points, and gets another chance.
        let pinned = points
            .iter()
            .flat_map(|planned| &planned.point.placement.pinned);
        for host in pinned.collect::<HashSet<_>>() {
            outline.forget_skip_of(host);
        }
        if let Some(search) = &mut outline.search {
            search.progress = SearchProgress::default();
        }
        let is_repeat = matches!(original.origin, Origin::Rerun | Origin::Confirmation);
        let now = Moment::now();
        Ok(NewExperiment {
            uid: random_hex::<16>(),
            name: original.name,
            labels: original.labels,
            track: original.track,
            priority: original.priority,
            origin: Origin::Rerun,
            parent: Some(id),
            alert: None,
            idempotency_key: None,
            submitted_at: now,
            not_before: now,
            source: self.store.source(id).await?,
            outline: Outline {
                seed: Some(rand::random()),
                partial: outline.partial.or(Some(is_repeat)),
                ..outline
            },
            definitions: Definitions::default(),
            stored_programs: self.store.stored_programs_of(id).await?,
            points,
        })
    }

    /// Drops from the copy of experiment `id` the points whose keys `keep` does not accept, and marks
    /// what is left as a part of its sweep. A row is kept with all the rest of its table.
    ///
    /// These points are wanted for their own sake, so no search drops any of them.
    async fn keep_points(
        &self,
        id: ExperimentId,
        experiment: &mut NewExperiment,
        keep: impl Fn(&String) -> bool,
    ) -> Result<()> {
        let rows = self.store.row_points(id).await?;
        let kept_rows = rows.iter().filter(|row| keep(&row.key));
        let kept_tables: HashSet<&String> = kept_rows.map(|row| &row.planned).collect();
        experiment.outline.forget_search();
        let count_before = experiment.points.len();
        let is_kept = |key: &String| keep(key) || kept_tables.contains(key);
        experiment
            .points
            .retain(|planned| is_kept(&planned.point.key));
        if experiment.points.len() < count_before {
            experiment.outline.partial = Some(true);
        }
        Ok(())
    }

    /// Finds the keys of the failed points and their baselines.
    ///
    /// If there are any, the points that hold up the gate join them. Otherwise the re-run's gate
    /// could pass by leaving a slower point out.
    async fn failed_points_and_baselines(&self, id: ExperimentId) -> Result<HashSet<String>> {
        let report = self.reports.report(id).await?;
        let mut keys = HashSet::new();
        if report
            .points
            .iter()
            .all(|point| point.state != State::Failed)
        {
            return Ok(keys);
        }
        let mut holding_up_gate = report.points_holding_up_gate();
        holding_up_gate.extend(report.rows_of_short_tables());
        for point in &report.points {
            if point.state == State::Failed || holding_up_gate.contains(&point.point.key) {
                keys.insert(point.point.key.clone());
                keys.extend(point.point.baselines().cloned());
            }
        }
        Ok(keys)
    }

    /// Brings the copy of experiment `id` in line with today's settings and workers.
    async fn plan_again(&self, id: ExperimentId, experiment: &mut NewExperiment) -> Result<()> {
        let settings = self.settings.current()?;
        let settings = settings.with_programs(&experiment.stored_programs);
        for planned in &experiment.points {
            fit::check_offered(&settings, planned)
                .map_err(|misfit| cannot_run_again(id, misfit))?;
        }
        let definitions = freeze::select_for(&settings, &experiment.points)?;
        let launchers = definitions.launchers.keys().map(String::as_str);
        let sites = self.sites(&settings, launchers.collect_vec()).await?;

        let stored_points = std::mem::take(&mut experiment.points).into_iter();
        let mut points = stored_points.map(|planned| planned.point).collect_vec();
        refit(&mut experiment.outline, &mut points, &definitions, &sites)
            .map_err(|misfit| cannot_run_again(id, misfit))?;
        let machine_names = self.reports.machine_names(&sites).await?;
        let planned = points.iter().collect_vec();
        bind_requirements(&mut experiment.outline, &planned, &machine_names)
            .map_err(|unfit| cannot_run_again(id, unfit.fault))?;
        let needs = match self.assess(&definitions, &sites, &points).await {
            Ok(needs) => needs,
            Err(AssessError::Objection(objection)) => {
                return Err(cannot_run_again(id, objection.message));
            }
            Err(AssessError::Failed(error)) => return Err(error),
        };
        experiment.points = self.new_points(points, needs, &sites).await?;
        experiment.definitions = definitions;
        self.review_again(id, experiment, &settings).await
    }

    /// Looks for what today's settings leave without effect, as a new submission would.
    ///
    /// While the source still gives the same points, its notes take the place of the original's,
    /// which may speak of other settings, or of what befell the original as it ran.
    async fn review_again(
        &self,
        id: ExperimentId,
        experiment: &mut NewExperiment,
        settings: &Settings,
    ) -> Result<()> {
        // The stored points have been found to fit, even if their source can no longer be planned.
        let Ok(planning) = self.plan(&experiment.source, settings).await else {
            return Ok(());
        };
        let Planning {
            spec,
            mut plan,
            sites,
            definitions,
        } = planning;
        review(&spec, settings, &definitions, &sites, &mut plan)
            .map_err(|refusal| cannot_run_again(id, refusal.message))?;

        let keys: HashSet<&String> = plan.points.iter().map(|point| &point.key).collect();
        let has_no_other =
            (experiment.points.iter()).all(|planned| keys.contains(&planned.point.key));
        let lacks_none = experiment.points.len() == keys.len();
        let on_working_trees = self.notes_on_working_trees(experiment).await;
        let outline = &mut experiment.outline;
        if has_no_other && (lacks_none || outline.partial == Some(true)) {
            outline.notes.clear();
        }
        let notes = outline.notes.drain(..).chain(plan.outline.notes);
        outline.notes = notes.chain(on_working_trees).unique().collect();
        Ok(())
    }

    async fn check_budget(&self, original: ExperimentId, experiment: &NewExperiment) -> Result<()> {
        let spent = self.store.node_hours_spent(original).await?;
        match budget::node_hours(experiment, spent) {
            Ok(_) => Ok(()),
            Err(excess) => Err(Error::invalid(excess.to_string())),
        }
    }
}

fn cannot_run_again(id: ExperimentId, reason: impl std::fmt::Display) -> Error {
    Error::Conflict(format!(
        "experiment {id} cannot run again: {reason}. \
         Restore the settings that it ran under or name them with `--config`, \
         or else submit its source anew"
    ))
}

fn check_repeatable(settings: &Settings, experiment: &NewExperiment) -> Result<(), Misfit> {
    let definitions = &experiment.definitions;
    fit::check_unchanged(definitions, &experiment.outline, &experiment.points)?;
    for planned in &experiment.points {
        fit::check_offered(settings, planned)?;
        let launcher = &planned.point.setup.launcher;
        let frozen = &definitions.launchers[launcher];
        fit::check_hosts_kept(frozen, &settings.launchers[launcher], &planned.point)?;
    }
    Ok(())
}

/// Has an outline describe its kernels as they are now, and fits the points to them.
///
/// The points keep their keys, so that the rerun can be compared with its original.
fn refit(
    outline: &mut Outline,
    points: &mut [Point],
    definitions: &Definitions,
    sites: &BTreeMap<String, Site>,
) -> Result<(), Misfit> {
    let mut current_kernels = BTreeMap::new();
    for point in points {
        let site = &sites[&point.setup.launcher];
        let current = match definitions.programs.get(&point.kernel) {
            Some(program) => {
                fit::carry_build(point, program)?;
                &program.info
            }
            None => fit::worker_kernel(site, point)?,
        };
        // Two launchers may now have different workers.
        if *current_kernels.entry(&current.name).or_insert(current) != current {
            return Err(Misfit::KernelChanged(point.kernel.clone()));
        }
        let described = outline.kernel(&point.kernel).unwrap_or(current);
        point.params = fit::carry_parameters(point, described, current)?.into();
        fit::place_again(point, site)?;
        if site.open_mpi {
            let launcher = &definitions.launchers[&point.setup.launcher];
            enable_chosen_algorithms(launcher, &mut point.setup.mca);
        }
    }
    for kernel in &mut outline.kernels {
        if let Some(&current) = current_kernels.get(&kernel.name) {
            kernel.clone_from(current);
        }
    }
    for program in definitions.programs.values() {
        outline.describe_rows_of(program);
    }
    fit::check_compared_metrics(outline)
}
