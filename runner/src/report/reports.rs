//! Fetches what reports and comparisons need, has them worked out, and stores what must last.

use std::collections::BTreeMap;

use sqlx::SqliteConnection;

use super::assemble::assemble;
use super::baseline::{self, Choice, Contender};
use super::bisection::BisectionReport;
use super::ceilings::{approaches_a_ceiling, measured_ceilings};
use super::compare::{CompareQuery, compare};
use super::comparisons::Noise;
use super::judgement::{Baseline, Judgement, baseline_id, judge_experiment};
use super::results::Results;
use super::sql::{self, PlacedKey};
use super::starting_set::{StartingSet, StartingSetQuery, starting_set};
use super::types::{CompareReport, Gate, Report};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::limits::BASELINE_CONTENDERS;
use crate::database::Database;
use crate::experiment::plan::{Against, Labels, MachineNames, Plan, Point, Site};
use crate::experiment::spec::Locations;
use crate::stats::run_to_run_noise;

#[derive(Clone)]
pub struct Reports {
    database: Database,
}

impl Reports {
    pub fn new(database: Database) -> Self {
        Self { database }
    }

    /// Reads what an experiment has measured so far.
    pub async fn results(&self, id: ExperimentId) -> Result<Results> {
        read_results(&mut *self.database.readers.begin().await?, id).await
    }

    /// Reads what a bisection has found so far.
    pub async fn bisection(&self, id: ExperimentId) -> Result<BisectionReport> {
        self.results(id).await?.bisection_report()
    }

    /// Makes an experiment's report. Once it has ended, that holds the verdict that it was given.
    pub async fn report(&self, id: ExperimentId) -> Result<Report> {
        let mut tx = self.database.readers.begin().await?;
        let results = read_results(&mut tx, id).await?;
        let given = sql::given_verdict(&mut tx, id).await?;
        let stored = given.judgement.filter(|_| results.state.is_final());
        let baseline = match stored {
            Some(_) => None,
            None => read_own_baseline(&mut tx, &results).await?,
        };
        let baseline_is_missing = match baseline_id(&results) {
            Some(baseline_id) => !sql::exists(&mut tx, baseline_id).await?,
            None => results.is_against_earlier(),
        };
        let ceilings = if approaches_a_ceiling(&results.outline) {
            sql::ceilings_for(&mut tx, id).await?
        } else {
            Vec::new()
        };
        drop(tx);

        compute(move || {
            let mut judgement = match stored {
                Some(stored) => stored.0,
                None => judge_experiment(&results, baseline.as_ref()),
            };
            judgement.uphold(given.gate);
            judgement.relink(&results, baseline_is_missing);
            assemble(results, judgement, baseline_is_missing, &ceilings)
        })
        .await
    }

    /// Judges an experiment that is ending or has been re-read, and gives the gate to end it with.
    ///
    /// `results.state` must be the state in which it ends. The judgement is stored, and replaces
    /// any earlier one.
    pub async fn give_verdict(&self, results: &Results) -> Result<Option<Gate>> {
        if !results.outline.is_judged() {
            return Ok(None);
        }
        let mut tx = self.database.readers.begin().await?;
        let baseline = read_own_baseline(&mut tx, results).await?;
        drop(tx);
        let candidate = results.clone();
        let judgement = compute(move || judge_experiment(&candidate, baseline.as_ref())).await?;

        let mut tx = self.database.write().await?;
        sql::put_judgement(&mut tx, results.id, &judgement).await?;
        sql::replace_gate_if_ended(&mut tx, results.id, judgement.gate).await?;
        tx.commit().await?;
        Ok(judgement.gate)
    }

    /// Stores the judgement of a cancelled experiment, which has comparisons but never a gate.
    pub async fn judge_cancelled(&self, id: ExperimentId) -> Result<()> {
        let is_judged = sql::is_judged(&mut *self.database.readers.acquire().await?, id).await?;
        if is_judged {
            self.give_verdict(&self.results(id).await?).await?;
        }
        Ok(())
    }

    /// Stores the judgements and ceilings of experiments that ended under database format 2.
    ///
    /// Call it before anything can change their baselines. After the first time it finds nothing to do.
    pub async fn catch_up(&self) -> Result<()> {
        let backlog = sql::backlog(&mut *self.database.readers.acquire().await?).await?;
        if backlog.is_empty() {
            return Ok(());
        }
        let mut tx = self.database.write().await?;
        for id in backlog {
            let results = read_results(&mut tx, id).await?;
            reconstruct_judgement(&mut tx, &results).await?;
            keep_ceilings(&mut tx, &results).await?;
        }
        sql::clear_backlog(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Compares two experiments as they are now.
    pub async fn compare(
        &self,
        baseline: ExperimentId,
        candidate: ExperimentId,
        query: CompareQuery,
    ) -> Result<CompareReport> {
        let mut rules = query.rules()?;
        if !rules.metrics.is_empty() {
            let mut connection = self.database.readers.acquire().await?;
            let mut kernels = sql::kernels(&mut connection, candidate).await?;
            kernels.extend(sql::kernels(&mut connection, baseline).await?);
            rules.expand_wildcards(&kernels);
        }
        // Three connections read a large pair faster than one.
        let read_noise = async {
            let mut connection = self.database.readers.acquire().await?;
            read_noise(&mut connection, baseline, &rules.metrics).await
        };
        let (results, noise, candidate) =
            tokio::try_join!(self.results(baseline), read_noise, self.results(candidate))?;
        results.ensure_no_bisection()?;
        candidate.ensure_no_bisection()?;
        let baseline = Baseline { results, noise };
        Ok(compute(move || compare(&baseline, &candidate, &query, &rules)).await??)
    }

    /// Writes requirements that an experiment meets with some room.
    pub async fn starting_set(
        &self,
        id: ExperimentId,
        query: StartingSetQuery,
    ) -> Result<StartingSet> {
        let results = self.results(id).await?;
        results.ensure_no_bisection()?;
        compute(move || starting_set(&results, &query)).await?
    }

    /// Finds the names that the machines of these launchers go by.
    pub async fn machine_names(&self, sites: &BTreeMap<String, Site>) -> Result<MachineNames> {
        let mut connection = self.database.readers.acquire().await?;
        let mut by_launcher = MachineNames::new();
        for (launcher, site) in sites {
            let mut names = sql::names_of_machine(&mut connection, &site.machine).await?;
            names.push(site.machine.clone());
            by_launcher.insert(launcher.clone(), names);
        }
        Ok(by_launcher)
    }

    /// Resolves a plan's `against` to one experiment, and refuses a gate that cannot rest on it.
    ///
    /// `sites` are those of the plan's launchers, by name.
    pub async fn pin_baseline(
        &self,
        plan: &mut Plan,
        sites: &BTreeMap<String, Site>,
        locations: &Locations,
    ) -> Result<()> {
        let rules = plan.outline.compare.as_ref();
        let field = &locations.against;
        let id = match rules.and_then(|rules| rules.against.as_ref()) {
            None => return Ok(()),
            Some(Against::Experiment(id)) => *id,
            Some(Against::Labels(labels)) => {
                let placed = |point: &Point| PlacedKey {
                    key: point.key.clone(),
                    machine: sites[&point.setup.launcher].machine.clone(),
                };
                let points: Vec<PlacedKey> = plan.points.iter().map(placed).collect();
                let Some(choice) = self.choose_baseline(labels, &points).await? else {
                    let problem = "matches nothing: no finished experiment has these labels";
                    return Err(field.must(problem).help("run the baseline first").into());
                };
                plan.outline.notes.extend(choice.note);
                choice.id
            }
        };
        match self.results(id).await {
            Ok(results) => {
                results.ensure_no_bisection()?;
                Ok(baseline::pin(plan, &results, locations)?)
            }
            Err(Error::NotFound(missing)) => {
                Err(field.must(format!("matches nothing: {missing}")).into())
            }
            Err(error) => Err(error),
        }
    }

    /// Chooses the best baseline for `points` among the experiments with these labels.
    async fn choose_baseline(
        &self,
        labels: &Labels,
        points: &[PlacedKey],
    ) -> Result<Option<Choice>> {
        let mut tx = self.database.readers.begin().await?;
        let mut labelled =
            sql::labelled(&mut tx, labels, Some(points), BASELINE_CONTENDERS).await?;
        if labelled.is_empty() {
            // The refusal can then say how the newest one's points differ.
            labelled = sql::labelled(&mut tx, labels, None, 1).await?;
        }
        let mut contenders = Vec::new();
        for row in labelled {
            let contender = Contender {
                id: row.id,
                standing: row.standing,
                overlap: sql::overlap(&mut tx, row.id, points).await?,
            };
            contenders.push(contender);
            if contender.is_ideal(points.len()) {
                break;
            }
        }
        Ok(baseline::choose(&contenders))
    }
}

/// Reads an experiment's results within a transaction that the caller holds.
pub async fn read_results(tx: &mut SqliteConnection, id: ExperimentId) -> Result<Results> {
    Ok(Results::from_stored(sql::stored_results(tx, id).await?))
}

/// Stores the limits of its machines that an ended experiment has measured, in place of its earlier ones.
pub async fn keep_ceilings(tx: &mut SqliteConnection, results: &Results) -> Result<()> {
    sql::delete_ceilings(tx, results.id).await?;
    for ceiling in measured_ceilings(results) {
        sql::add_ceiling(tx, &ceiling, results.submitted_at).await?;
    }
    Ok(())
}

/// Reads the judgement that an experiment ended with, for an archive.
pub async fn read_judgement(
    connection: &mut SqliteConnection,
    id: ExperimentId,
) -> Result<Option<Judgement>> {
    let given = sql::given_verdict(connection, id).await?;
    Ok(given.judgement.map(|stored| stored.0))
}

/// Stores the judgement of an experiment that has just been imported.
///
/// Archives of earlier releases hold none, so it is then made from what this folder has.
pub async fn keep_imported_judgement(
    tx: &mut SqliteConnection,
    id: ExperimentId,
    archived: Option<&Judgement>,
) -> Result<()> {
    if let Some(judgement) = archived {
        return sql::put_judgement(tx, id, judgement).await;
    }
    if sql::is_judged(tx, id).await? {
        let results = read_results(tx, id).await?;
        reconstruct_judgement(tx, &results).await?;
    }
    Ok(())
}

/// Makes and stores the judgement of an experiment that ended without one. Its gate stays as it is.
async fn reconstruct_judgement(tx: &mut SqliteConnection, results: &Results) -> Result<()> {
    if !results.outline.is_judged() {
        return Ok(());
    }
    let mut baseline = read_own_baseline(tx, results).await?;
    if let Some(baseline) = &mut baseline {
        // An exclusion has no date, and may well have come after the verdict.
        baseline.results.excluded = false;
    }
    let judgement = judge_experiment(results, baseline.as_ref());
    sql::put_judgement(tx, results.id, &judgement).await
}

/// Reads the experiment that `against` names. `None` if it names none, or that one is missing.
async fn read_own_baseline(
    tx: &mut SqliteConnection,
    candidate: &Results,
) -> Result<Option<Baseline>> {
    let (Some(rules), Some(id)) = (&candidate.outline.compare, baseline_id(candidate)) else {
        return Ok(None);
    };
    if !sql::exists(tx, id).await? {
        return Ok(None);
    }
    Ok(Some(Baseline {
        results: read_results(tx, id).await?,
        noise: read_noise(tx, id, &rules.metrics).await?,
    }))
}

/// Finds how the series of a baseline scattered up to it.
async fn read_noise(
    connection: &mut SqliteConnection,
    baseline: ExperimentId,
    metrics: &[String],
) -> Result<Noise> {
    let mut noise = Noise::new();
    for series in sql::values_up_to(connection, baseline, metrics).await? {
        if let Some(scatter) = run_to_run_noise(&series.values) {
            let by_metric = noise.entry(series.point).or_default();
            by_metric.insert(series.metric, scatter);
        }
    }
    Ok(noise)
}
