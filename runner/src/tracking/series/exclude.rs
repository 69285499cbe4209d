//! Keeps an experiment's observations from counting, and lets them count again.

use super::types::Exclusions;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, SeriesId};
use crate::tracking::Tracking;
use crate::tracking::machines::check_remark;

impl Tracking {
    /// Lists the series that an experiment is excluded from.
    pub async fn exclusions(&self, experiment: ExperimentId) -> Result<Exclusions> {
        self.queue.store.experiment(experiment).await?;
        self.store.exclusions(experiment).await
    }

    /// Excludes an experiment's observation in one series or, if that is `None`, in all.
    pub async fn exclude(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: &str,
    ) -> Result<()> {
        check_remark("a reason", reason)?;
        self.set_exclusion(experiment, series, Some(reason)).await
    }

    /// Undoes [`Self::exclude`].
    pub async fn restore(&self, experiment: ExperimentId, series: Option<SeriesId>) -> Result<()> {
        self.set_exclusion(experiment, series, None).await
    }

    async fn set_exclusion(
        &self,
        experiment: ExperimentId,
        series: Option<SeriesId>,
        reason: Option<&str>,
    ) -> Result<()> {
        if self.store.set_exclusion(experiment, series, reason).await? == 0 {
            let scope = series.map_or("any series".into(), |id| format!("series {id}"));
            return Err(Error::NotFound(format!(
                "experiment {experiment} has no result in {scope}"
            )));
        }
        self.queue.announce(Changed::Tracking);
        Ok(())
    }
}
