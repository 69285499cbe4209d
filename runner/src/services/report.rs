//! Reports, comparisons, and single launches.

use super::{Changed, Service, compute};
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::state::State;
use crate::pure::document::Field;
use crate::pure::outcome::judge;
use crate::pure::plan::{Against, Compare};
use crate::pure::report::{self, CompareOptions, CompareReport, Context, Noise, Report};
use crate::pure::stats::run_to_run_noise;
use crate::pure::views::{CompareQuery, Experiment, LaunchDetail};

impl Service {
    pub async fn report(&self, id: ExperimentId) -> Result<Report> {
        self.analyse(self.store.measured(id).await?).await
    }

    pub(super) async fn analyse(&self, mut report: Report) -> Result<Report> {
        let (mut against, mut noise) = (None, Noise::new());
        if let Some(Compare {
            against: Some(Against::Experiment(id)),
            metrics,
            ..
        }) = &report.outline.compare
        {
            match self.store.measured(*id).await {
                Ok(baseline) => {
                    (against, noise) = (Some(baseline), self.noise(*id, metrics).await?)
                }
                Err(Error::NotFound(_)) => report
                    .outline
                    .notes
                    .push(format!("Its baseline, experiment {id}, has been deleted.")),
                Err(error) => return Err(error),
            }
        }
        let ceilings = self.store.ceilings().await?;
        compute(move || {
            report.analyse(&Context {
                against: against.as_ref(),
                noise,
                ceilings,
            });
            report
        })
        .await
    }

    /// How the series of a baseline scattered up to it. Later runs change no verdict.
    async fn noise(&self, baseline: ExperimentId, metrics: &[String]) -> Result<Noise> {
        let histories = self
            .store
            .values_up_to(baseline, metrics)
            .await?
            .into_iter();
        Ok(histories
            .filter_map(|(point, metric, values)| {
                Some(((point, metric), run_to_run_noise(&values)?))
            })
            .collect())
    }

    pub async fn compare(
        &self,
        baseline: ExperimentId,
        candidate: ExperimentId,
        query: CompareQuery,
    ) -> Result<CompareReport> {
        let threshold = query.fail_if_slower.map(|text| {
            toml::Value::Table(
                [("fail_if_slower".into(), text.into())]
                    .into_iter()
                    .collect(),
            )
        });
        let threshold = threshold.map(|table| {
            Field::root("", &table)
                .nearest(&["fail_if_slower"])
                .percentage()
                .map_err(|found| Error::invalid(found.message))
        });
        let metrics: Vec<String> = query
            .metric
            .iter()
            .flat_map(|list| list.split(','))
            .map(|name| name.trim().into())
            .collect();
        let (old, new, noise) = tokio::try_join!(
            self.store.measured(baseline),
            self.store.measured(candidate),
            self.noise(baseline, &metrics)
        )?;
        let rules = Compare {
            fail_if_slower: threshold.transpose()?,
            metrics,
            ..Compare::default()
        };
        let options = CompareOptions {
            baseline_variant: query.baseline_variant,
            candidate_variant: query.candidate_variant,
            rules,
        };
        Ok(compute(move || report::compare(&old, &new, &options, &noise)).await??)
    }

    pub async fn launch(&self, id: LaunchId) -> Result<LaunchDetail> {
        let (launch, outcome) = (
            self.store.launch(id).await?,
            self.store.outcome(id).await?.unwrap_or_default(),
        );
        let found = outcome.measurement;
        Ok(LaunchDetail {
            launch,
            command: outcome.command,
            provenance: outcome.provenance,
            oversubscribed: outcome.oversubscribed,
            hosts: found.hosts,
            readings: found.readings,
            checks: found.checks,
            facts: found.facts,
        })
    }

    /// Judges the stored logs of programs again by today's settings, and runs nothing.
    pub async fn reread(&self, id: ExperimentId) -> Result<Experiment> {
        let (experiment, settings) = (self.ensure_ended(id).await?, self.settings.current()?);
        let mut outline = self.store.measured(id).await?.outline;
        if !outline
            .kernels
            .iter()
            .any(|kernel| settings.programs.contains_key(&kernel.name))
            || self.store.is_pruned(id).await?
        {
            return Err(Error::Conflict(format!(
                "experiment {id} has no logs of a program from the settings; they may have been pruned"
            )));
        }
        for kernel in &mut outline.kernels {
            kernel.metrics = settings
                .programs
                .get(&kernel.name)
                .map_or(&kernel.metrics, |program| &program.info.metrics)
                .clone();
        }
        let revise = |kernel: &str, outcome: &mut crate::pure::outcome::Outcome| {
            let (Some(program), Some(evidence)) =
                (settings.programs.get(kernel), &outcome.evidence)
            else {
                return;
            };
            let hosts = std::mem::take(&mut outcome.measurement.hosts);
            (outcome.measurement, outcome.failure) = judge(Some(program), evidence, &outcome.log);
            outcome.measurement.hosts = hosts;
        };
        self.store.revise(id, &outline, revise).await?;
        if experiment.state != State::Cancelled {
            let mut report = self.store.measured(id).await?;
            report.state = report.final_state();
            self.store
                .record_series(&report, experiment.track.as_deref())
                .await?;
            let report = self.analyse(report).await?;
            self.store.end(id, report.state, report.gate).await?;
        }
        [Changed::Experiment(id), Changed::Tracking]
            .into_iter()
            .for_each(|changed| self.announce(changed));
        self.experiment(id).await
    }
}
