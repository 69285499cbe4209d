//! Fetches what reports and comparisons need, and has them worked out.

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::assemble::assemble;
use super::ceilings::measured_ceilings;
use super::compare::{Baseline, CompareOptions, Noise, compare, within};
use super::results::Results;
use super::sql;
use super::types::{CompareReport, Gate, Report};
use crate::base::background::compute;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::database::Database;
use crate::experiment::document::Field;
use crate::experiment::plan::{Against, Compare};
use crate::stats::run_to_run_noise;
use sqlx::SqliteConnection;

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

/// Reads an experiment's results within a transaction that the caller holds.
pub async fn read_results(tx: &mut SqliteConnection, id: ExperimentId) -> Result<Results> {
    Ok(Results::from_stored(sql::stored_results(tx, id).await?))
}

/// Stores the limits of its machines that an experiment has measured.
pub async fn keep_ceilings(tx: &mut SqliteConnection, results: &Results) -> Result<()> {
    for ceiling in measured_ceilings(results) {
        sql::put_ceiling(tx, &ceiling).await?;
    }
    Ok(())
}

#[derive(Clone)]
pub struct Reports {
    database: Database,
}

impl Reports {
    pub fn new(database: Database) -> Self {
        Self { database }
    }

    /// What an experiment has measured so far.
    pub async fn results(&self, id: ExperimentId) -> Result<Results> {
        read_results(&mut *self.database.readers.begin().await?, id).await
    }

    pub async fn report(&self, id: ExperimentId) -> Result<Report> {
        let results = self.results(id).await?;
        let baseline = self.baseline_of(&results).await?;
        let ceilings = sql::ceilings(&mut *self.database.readers.acquire().await?).await?;
        compute(move || {
            let judgement = within(&results, &baseline);
            assemble(results, judgement, &ceilings)
        })
        .await
    }

    /// Judges an experiment that is ending or has been re-read, and gives the gate to end it with.
    ///
    /// `results.state` must be the state in which it ends. Calling it again gives the verdict anew.
    pub async fn give_verdict(&self, results: &Results) -> Result<Option<Gate>> {
        if results.outline.compare.is_none() {
            return Ok(None);
        }
        let baseline = self.baseline_of(results).await?;
        let results = results.clone();
        compute(move || within(&results, &baseline).gate).await
    }

    async fn baseline_of(&self, results: &Results) -> Result<Baseline> {
        let Some(Compare {
            against: Some(Against::Experiment(id)),
            metrics,
            ..
        }) = &results.outline.compare
        else {
            return Ok(Baseline::default());
        };
        match self.results(*id).await {
            Ok(results) => Ok(Baseline {
                results: Some(results),
                noise: self.noise(*id, metrics).await?,
            }),
            Err(Error::NotFound(_)) => Ok(Baseline::default()),
            Err(error) => Err(error),
        }
    }

    /// How the series of a baseline scattered up to it. Later runs change no verdict.
    async fn noise(&self, baseline: ExperimentId, metrics: &[String]) -> Result<Noise> {
        let mut connection = self.database.readers.acquire().await?;
        let mut noise = Noise::new();
        for series in sql::values_up_to(&mut connection, baseline, metrics).await? {
            if let Some(scatter) = run_to_run_noise(&series.values) {
                noise.insert((series.point, series.metric), scatter);
            }
        }
        Ok(noise)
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
            self.results(baseline),
            self.results(candidate),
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
