//! Writes what the experiments add to their series.

use std::collections::HashSet;

use indexmap::IndexSet;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::writer::{Member, VALUES_AT_ONCE, Writer};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, SeriesId};
use crate::stats::summarize;
use crate::tracking::imports::exclusions::Inherited;
use crate::tracking::imports::experiment::FAILURE;
use crate::tracking::imports::sql::series::{self, Wanted};
use crate::tracking::series::sql::launchers::merged_launchers;

impl Writer {
    /// Makes sure that the series of all these points' runs are known.
    pub(super) async fn find_series(&mut self, members: &[Member<'_>]) -> Result<()> {
        let launchers = merged_launchers(self.steps.tx()).await?;
        let mut names = IndexSet::new();
        let mut wanted = Vec::new();
        for member in members {
            let address = &member.target.revision.address;
            let machine = &self.machines[&address.machine_label];
            let kernel = &member.target.experiment.outline.kernels[member.point.sweep];
            for run in &member.point.runs {
                let name = member.series_name(run);
                if self.series.contains_key(&name) || !names.insert(name) {
                    continue;
                }
                let metric = kernel
                    .metric(&run.metric)
                    .expect("its kernel was made from it");
                wanted.push(Wanted {
                    machine: machine.id,
                    track: &address.track,
                    description: launchers.of(&machine.name).describe(
                        &member.point.definition(),
                        kernel,
                        metric,
                    ),
                });
            }
        }
        if !wanted.is_empty() {
            let ids = series::find_or_add(&mut self.steps, &wanted, self.import).await?;
            self.series.extend(names.into_iter().zip(ids));
        }
        Ok(())
    }

    /// Adds or corrects observations, and takes them out of `stale`. One that was excluded stays so.
    pub(super) async fn put_observations(
        &mut self,
        members: &[Member<'_>],
        inherited: &Inherited<'_>,
        stale: &mut HashSet<(ExperimentId, SeriesId)>,
    ) -> Result<()> {
        let mut observations = Vec::new();
        for member in members {
            for &run in &member.point.runs {
                let series = self.series[&member.series_name(run)];
                stale.remove(&(member.target.id, series));
                observations.push((series, member.target, run));
            }
        }
        let sql = "
            INSERT INTO observations (series, at, experiment, value, low, high, failure, excluded)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET value = excluded.value, low = excluded.low,
                high = excluded.high, failure = excluded.failure";
        self.steps
            .insert(sql, &observations, |statement, (series, target, run)| {
                let summary = summarize(&run.values);
                let (low, high) = summary.and_then(|summary| summary.interval).unzip();
                statement
                    .bind(series)
                    .bind(target.revision.address.at)
                    .bind(target.id)
                    .bind(summary.map(|summary| summary.median))
                    .bind(low)
                    .bind(high)
                    .bind(run.has_failed().then_some(FAILURE))
                    .bind(inherited.get(&(target.id, run.series_key())).copied())
            })
            .await
    }

    pub(super) async fn observations_of(
        &mut self,
        experiments: &[ExperimentId],
    ) -> Result<HashSet<(ExperimentId, SeriesId)>> {
        let sql = "
            SELECT json_group_array(json_array(experiment, series)) FROM observations
            WHERE experiment IN (SELECT value FROM json_each(?))";
        let select = query_scalar(sql).bind(Json(experiments));
        let Json(observations) = select.fetch_one(self.steps.tx()).await?;
        Ok(observations)
    }

    pub(super) async fn delete_observations(
        &mut self,
        stale: HashSet<(ExperimentId, SeriesId)>,
    ) -> Result<()> {
        let sql = "
            DELETE FROM observations
            WHERE (experiment, series) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))";
        for observations in Vec::from_iter(stale).chunks(VALUES_AT_ONCE as usize) {
            query(sql)
                .bind(Json(observations))
                .execute(self.steps.tx())
                .await?;
            self.steps.make_way().await?;
        }
        Ok(())
    }
}
