//! Fetches what reports and comparisons need, and has them worked out.

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::store::ReportStore;
use super::{CompareOptions, CompareReport, Context, Noise, Report, compare};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::database::Database;
use crate::experiment::document::Field;
use crate::experiment::plan::{Against, Compare};
use crate::stats::run_to_run_noise;

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct CompareQuery {
    /// Take only this variant of the baseline
    #[arg(long)]
    pub baseline_variant: Option<String>,
    /// Take only this variant of the candidate
    #[arg(long)]
    pub candidate_variant: Option<String>,
    /// Metrics, with commas between [default: each kernel's primary one]
    #[arg(long)]
    pub metric: Option<String>,
    /// Gate the comparison at this threshold, such as 5%
    #[arg(long, value_name = "PERCENT")]
    pub fail_if_slower: Option<String>,
}

#[derive(Clone)]
pub struct Reports {
    pub store: ReportStore,
}

impl Reports {
    pub fn new(database: Database) -> Self {
        Self {
            store: ReportStore::new(database),
        }
    }

    pub async fn report(&self, id: ExperimentId) -> Result<Report> {
        self.analyse(self.store.measured(id).await?).await
    }

    pub async fn analyse(&self, mut report: Report) -> Result<Report> {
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
        Ok(compute(move || compare(&old, &new, &options, &noise)).await??)
    }
}
